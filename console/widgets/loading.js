import { silentNodes } from "../core/api.js";
import { h } from "../core/dom.js";
import { timeOfDay } from "../core/format.js";
import { patch } from "../core/patch.js";
import { emptyState, notice } from "./layout.js";

/**
 * @param {import("../core/feed.js").Feed<any>} feed
 * @param {boolean} hasContent
 */
function statusOf(feed, hasContent) {
  const { error } = feed;
  if (!error && !hasContent) return h("div", { class: "loading" }, "Loading…");
  if (!error) {
    const silent = silentNodes.get(feed.data);
    return silent && notice("warning", `No answer came from ${silent}, so figures are incomplete.`);
  }
  if (error.status === 404) return emptyState("Not found", "It does not exist, or no longer does.");
  const retry = h("button", { class: "small", onclick: () => feed.refresh() }, "Try again");
  const age = hasContent && ` What follows is from ${timeOfDay(feed.loadedAt)}.`;
  return notice(hasContent ? "warning" : "danger", h("span", {}, error.message, age), retry);
}

/**
 * Shows `content` once the feed has data. After a failure it stays, marked as out of date.
 * @param {import("../core/feed.js").Feed<any>} feed
 * @param {import("../core/dom.js").Content[]} content
 */
export function whenLoaded(feed, ...content) {
  const status = h("div", { class: "status", role: "status" });
  const body = h("div", { class: "stack" }, ...content);
  feed.onChange(() => {
    body.hidden = feed.data === undefined || feed.error?.status === 404;
    body.classList.toggle("stale", feed.error !== undefined);
    patch(status, statusOf(feed, !body.hidden));
  });
  return h("div", { class: "stack" }, status, body);
}

/**
 * @template Data
 * @param {import("../core/feed.js").Feed<Data>} feed
 * @param {(data: Data) => import("../core/dom.js").Content} render
 */
export function loadedView(feed, render) {
  return whenLoaded(feed, feed.view(render));
}
