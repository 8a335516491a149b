// The pieces from which pages are laid out.

import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { icon } from "./icons.js";

/** @typedef {import("../core/dom.js").Content} Content */
/** @typedef {"good" | "warning" | "danger"} Tone */

/**
 * @param {string} title
 * @param {{parent?: [string, string], about?: Content, actions?: Content}} parts
 *   `parent` is the label and section of the list that the page belongs to.
 */
export function pageHeader(title, { parent, about, actions } = {}) {
  return h(
    "header",
    { class: "page-header" },
    h(
      "div",
      {},
      parent && h("a", { class: "crumb", href: href(parent[1]) }, parent[0]),
      h("h1", { tabindex: -1 }, title),
      about && h("div", { class: "about" }, about),
    ),
    h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string | {title: string, actions: Content}} heading
 * @param {Content[]} content
 */
export function card(heading, ...content) {
  const { title, actions } =
    typeof heading === "string" ? { title: heading, actions: null } : heading;
  return h(
    "section",
    { class: "card", "aria-label": title },
    h("header", {}, h("h2", {}, title), h("div", { class: "actions" }, actions)),
    ...content,
  );
}

/**
 * Side by side where there is room.
 * @param {Content[]} content
 */
export function columns(...content) {
  return h("div", { class: "columns" }, ...content);
}

/** @param {[label: string, value: Content, note?: Content][]} figures */
export function tiles(figures) {
  return h(
    "dl",
    { class: "tiles" },
    figures.map(([label, value, note]) =>
      h("div", {}, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note))),
    ),
  );
}

/** @param {[label: string, value: Content][]} rows Those without a value are left out. */
export function facts(rows) {
  return h(
    "dl",
    { class: "facts" },
    rows
      .filter(([, value]) => value || value === 0)
      .map(([label, value]) =>
        h("div", { "data-key": label }, h("dt", {}, label), h("dd", {}, value)),
      ),
  );
}

/**
 * @param {string} text
 * @param {Tone | "accent"} [tone]
 */
export function badge(text, tone) {
  return h("span", { class: `badge ${tone ?? ""}` }, text);
}

/** @param {(string | false | undefined)[]} labels */
export function badges(labels) {
  return h(
    "span",
    { class: "badges" },
    labels.map((label) => label && badge(label)),
  );
}

/**
 * @param {Tone} tone
 * @param {Content[]} content
 */
export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}` }, icon(tone), h("div", {}, ...content));
}

/**
 * @param {string} title
 * @param {Content} [advice]
 */
export function emptyState(title, advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), advice && h("p", {}, advice));
}

/** @param {Content[]} content */
export function muted(...content) {
  return h("span", { class: "muted" }, ...content);
}

/**
 * @param {string} label
 * @param {number} fraction From 0 to 1.
 * @param {Tone} [tone]
 */
export function bar(label, fraction, tone) {
  return h("progress", { class: tone, "aria-label": label, max: 1, value: fraction.toFixed(3) });
}

/**
 * A table of arguments or headers. Values are shown as JSON, so that "2" is told from 2.
 * @param {Api.Table | undefined} table
 */
export function pairs(table) {
  const entries = Object.entries(table ?? {});
  return (
    entries.length > 0 &&
    h(
      "ul",
      { class: "pairs" },
      entries.map(([key, value]) => h("li", {}, muted(`${key}: `), JSON.stringify(value))),
    )
  );
}
