// A table that the server filters, sorts and pages, so its cost here is the same at any size.

import { ApiError, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { count } from "../core/format.js";
import { preference } from "../core/preferences.js";
import { currentAddress, replaceQuery } from "../core/router.js";
import { checkbox } from "./fields.js";
import { emptyState, muted } from "./layout.js";
import { loadedView } from "./loading.js";
import { table } from "./table.js";

const pageSize = 50;
const typingPauseMs = 150;

/** @typedef {ReturnType<typeof stateFrom>} State */

/** @param {URLSearchParams} query */
function stateFrom(query) {
  return {
    name: query.get("name") ?? "",
    isRegex: query.has("regex"),
    order: { field: query.get("sort") ?? "", reverse: query.has("reverse") },
    page: Math.max(parseInt(query.get("page") ?? "") || 1, 1),
  };
}

/** @param {State} state */
function writeAddress({ name, isRegex, order, page }) {
  replaceQuery({
    name,
    regex: isRegex ? "1" : "",
    sort: order.field,
    reverse: order.reverse ? "1" : "",
    page: page > 1 ? String(page) : "",
  });
}

/**
 * @param {string[]} path
 * @param {State} state Goes back to the first page if its own has ceased to exist.
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Page<any>>}
 */
async function loadPage(path, state, signal) {
  const { name, isRegex, order, page } = state;
  const filter = name && { name, use_regex: isRegex };
  const sort = order.field && { sort: order.field, sort_reverse: order.reverse };
  try {
    return await get(path, signal, { page, page_size: pageSize, ...filter, ...sort });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 400 && page > 1)) throw error;
    state.page = 1;
    return loadPage(path, state, signal);
  }
}

/**
 * @param {State} state
 * @param {(change: Partial<State>) => void} update
 */
function filterBar(state, update) {
  const label = "Filter by name";
  const input = h("input", {
    id: "filter",
    type: "search",
    value: state.name,
    placeholder: label,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    autocomplete: "off",
    spellcheck: "false",
  });
  const regex = checkbox("Regular expression", state.isRegex);
  let timer = 0;
  const apply = () =>
    input.isConnected && update({ name: input.value, isRegex: regex.input.checked, page: 1 });
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(apply, typingPauseMs);
  };
  regex.input.onchange = apply;
  return [
    h("div", { class: "search" }, input, h("kbd", { "aria-hidden": "true" }, "/")),
    regex.element,
  ];
}

/**
 * @param {Api.Page<unknown>} found
 * @param {(page: number) => void} turnTo
 */
function pager({ page, page_count: pages, items, filtered_count: matches }, turnTo) {
  const before = (page - 1) * pageSize;
  /** @type {(label: string, target: number) => Node} */
  const button = (label, target) => {
    const exists = target >= 1 && target <= pages;
    // Not `disabled`, which would drop the focus on reaching the last page.
    return h(
      "button",
      { class: "small", "aria-disabled": String(!exists), onclick: () => exists && turnTo(target) },
      label,
    );
  };
  return h(
    "div",
    { class: "pager" },
    matches > 0 &&
      muted(`${count(before + 1)}–${count(before + items.length)} of ${count(matches)}`),
    pages > 1 && [button("Previous", page - 1), button("Next", page + 1)],
  );
}

/**
 * @template Row
 * @typedef {object} Shape
 * @property {string[]} path
 * @property {string} noun In the plural.
 * @property {string} [advice] What to do when there are none.
 * @property {import("./table.js").Columns<Row>} columns
 * @property {(row: Row) => unknown} key
 * @property {number} [secondsMin] Between refreshes.
 * @property {boolean} [isNameless] Its rows have no name to filter by.
 */

/**
 * @template Row
 * @param {AbortSignal} lifetime
 * @param {Shape<Row>} shape
 * @param {State} state
 * @param {(state: State) => void} [remember]
 */
export function pagedTable(
  lifetime,
  { path, noun, advice, columns, key, secondsMin },
  state = stateFrom(new URLSearchParams()),
  remember,
) {
  const feed = new Feed(lifetime, (signal) => loadPage(path, state, signal), secondsMin);
  /** @param {Partial<State>} change */
  const update = (change) => {
    Object.assign(state, change);
    remember?.(state);
    feed.refresh();
  };
  /** @param {Api.Page<Row>} found */
  const rows = ({ items, total_count: total }) =>
    table(items, {
      columns,
      key,
      sorting: { order: state.order, choose: (order) => update({ order, page: 1 }) },
      empty:
        total > 0
          ? emptyState(`No ${noun} match`, `The filter hides all ${count(total)}.`)
          : emptyState(`No ${noun}`, advice),
    });
  return {
    update,
    pager: feed.view((found) => pager(found, (page) => update({ page }))),
    rows: loadedView(feed, rows),
  };
}

/**
 * A page's main table, whose filter, order and page number are part of the address.
 * @template Row
 * @param {AbortSignal} lifetime
 * @param {Shape<Row>} shape
 */
export function listing(lifetime, shape) {
  const state = stateFrom(currentAddress().query);
  const { update, pager: pages, rows } = pagedTable(lifetime, shape, state, writeAddress);
  return h(
    "section",
    { class: "card", "aria-label": `List of ${shape.noun}` },
    h("header", { class: "toolbar" }, !shape.isNameless && filterBar(state, update), pages),
    rows,
  );
}

/**
 * The path of a list, within the chosen virtual host if there is one.
 * @param {string} resource
 */
export function inChosenVhost(resource) {
  const vhost = preference("vhost");
  if (!vhost) return [resource];
  return ["connections", "channels"].includes(resource)
    ? ["vhosts", vhost, resource]
    : [resource, vhost];
}

/** @returns {import("./table.js").Column<{vhost: string}> | false} */
export function vhostColumn() {
  return !preference("vhost") && { title: "Virtual host", sort: "vhost", cell: (row) => row.vhost };
}
