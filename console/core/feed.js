// Data that keeps itself current for as long as its page is open.

import { ApiError, changes } from "./api.js";
import { h } from "./dom.js";
import { patch } from "./patch.js";
import { preference, preferenceChanges } from "./preferences.js";

/** @template Data */
export class Feed {
  /**
   * @param {AbortSignal} lifetime
   * @param {(signal: AbortSignal) => Promise<Data>} load
   * @param {number} secondsMin For what is costly to work out and slow to change.
   */
  constructor(lifetime, load, secondsMin = 0) {
    this.lifetime = lifetime;
    this.load = load;
    this.secondsMin = secondsMin;
    /** @type {Data | undefined} The last that arrived, which outlasts a failure. */
    this.data = undefined;
    /** @type {ApiError | undefined} */
    this.error = undefined;
    this.loadedAt = 0;
    /** @type {(() => void)[]} */
    this.listeners = [];
    this.attempt = new AbortController();
    this.timer = 0;

    const options = { signal: lifetime };
    const resume = () => (this.isLive() ? this.refresh() : clearTimeout(this.timer));
    document.addEventListener("visibilitychange", resume, options);
    preferenceChanges.addEventListener("refreshSeconds", resume, options);
    changes.addEventListener("change", () => this.refresh(), options);
    lifetime.addEventListener("abort", () => this.cancel());
    this.refresh();
  }

  isLive() {
    return !document.hidden && Number(preference("refreshSeconds")) > 0;
  }

  cancel() {
    clearTimeout(this.timer);
    this.attempt.abort();
  }

  /** Loads now. An answer that is still on its way is dropped, so none arrives out of order. */
  async refresh() {
    if (this.lifetime.aborted) return;
    this.cancel();
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    try {
      const data = await this.load(signal);
      if (signal.aborted) return;
      Object.assign(this, { data, error: undefined, loadedAt: Date.now() });
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
    }
    if (this.isLive()) {
      const seconds = Math.max(Number(preference("refreshSeconds")), this.secondsMin);
      this.timer = setTimeout(() => this.refresh(), seconds * 1000);
    }
    this.listeners.forEach((listener) => listener());
  }

  /** @param {() => void} listener Called now, and after each success or failure. */
  onChange(listener) {
    this.listeners.push(listener);
    listener();
  }

  /** @param {(data: Data) => void} listener */
  onData(listener) {
    this.onChange(() => this.data !== undefined && listener(this.data));
  }

  /**
   * An element that always shows the latest data. Inputs belong outside it.
   * @param {(data: Data) => import("./dom.js").Content} render
   */
  view(render) {
    const element = h("div", { class: "live" });
    this.onData((data) => patch(element, render(data)));
    return element;
  }
}
