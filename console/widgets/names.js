// A count of queues and exchanges, and the first few of their names.

import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { muted } from "./layout.js";
import { exchangeLink, queueLink } from "./links.js";

/** @param {Api.Names | undefined} names */
export function totalOf(names) {
  return names ? names.queue_count + names.exchange_count : 0;
}

/** @param {{queue_count: number, exchange_count: number}} counts */
export function amountOf({ queue_count: queues, exchange_count: exchanges }) {
  const parts = [
    queues > 0 && plural(queues, "queue"),
    exchanges > 0 && plural(exchanges, "exchange"),
  ];
  return parts.filter(Boolean).join(" and ");
}

/** @param {Api.Names} names */
export function nameList(names) {
  const more = totalOf(names) - names.sample.length;
  return h(
    "ul",
    { class: "names" },
    names.sample.map((one) =>
      h(
        "li",
        { "data-key": JSON.stringify(one), title: `In ${one.vhost}` },
        one.kind === "queue" ? queueLink(one) : [exchangeLink(one), muted(" exchange")],
      ),
    ),
    more > 0 &&
      h(
        "li",
        { class: "more" },
        names.sample.length > 0
          ? `and ${count(more)} more`
          : "in virtual hosts where you have no permissions",
      ),
  );
}
