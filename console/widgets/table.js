import { h } from "../core/dom.js";
import { rate } from "../core/format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("../core/dom.js").Content} cell
 * @property {"name" | "number" | "buttons"} [kind]
 * @property {string} [sort] The field by which the server sorts it.
 */

/**
 * @template Row
 * @typedef {(Column<Row> | false)[]} Columns Those that are false are left out.
 */

/** @typedef {{field: string, reverse: boolean}} Order */
/** @typedef {{order: Order, choose: (order: Order) => void}} Sorting */

/**
 * @param {Column<any>} column
 * @param {Sorting} [sorting]
 */
function heading({ title, kind, sort }, sorting) {
  const attributes = { scope: "col", class: kind };
  if (kind === "buttons") return h("th", attributes, h("span", { class: "unseen" }, title));
  if (!sort || !sorting) return h("th", attributes, title);
  const { field, reverse } = sorting.order;
  // Of numbers, the largest are the ones that people look for.
  const next = { field: sort, reverse: sort === field ? !reverse : kind === "number" };
  return h(
    "th",
    { ...attributes, "aria-sort": sort === field && (reverse ? "descending" : "ascending") },
    h("button", { type: "button", onclick: () => sorting.choose(next) }, title),
  );
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {object} shape
 * @param {Columns<Row>} shape.columns
 * @param {(row: Row) => unknown} shape.key Tells a row from the others, across refreshes.
 * @param {import("../core/dom.js").Content} [shape.empty]
 * @param {Sorting} [shape.sorting]
 */
export function table(rows, { columns, key, empty, sorting }) {
  if (rows.length === 0) return h("div", {}, empty);
  const shown = columns.flatMap((column) => column || []);
  return h(
    "div",
    { class: "table" },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          shown.map((column) => heading(column, sorting)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            { "data-key": JSON.stringify(key(row)) },
            shown.map(({ kind, cell }) => h("td", { class: kind }, cell(row))),
          ),
        ),
      ),
    ),
  );
}

/**
 * @param {string} title
 * @param {string} counter
 * @returns {Column<{message_stats?: Api.MessageStats}>}
 */
export function rateColumn(title, counter) {
  return {
    title,
    kind: "number",
    sort: `message_stats.${counter}_details.rate`,
    cell: (row) => {
      const perSecond = row.message_stats?.[`${counter}_details`]?.rate ?? 0;
      return h("span", { class: perSecond === 0 && "muted" }, rate(perSecond));
    },
  };
}
