// Channels and consumers, which several pages list.

import { count, words } from "../core/format.js";
import { badge, badges, emptyState, muted } from "./layout.js";
import { link, nodeLink, queueLink } from "./links.js";
import { rateColumn, table } from "./table.js";

const consumersShownMax = 200;

/** @param {{state?: string}} client */
export function clientState({ state = "unknown" }) {
  return badge(words(state), state === "running" ? "good" : "warning");
}

/** @param {Api.Channel} channel */
export function channelMode(channel) {
  return badges([channel.confirm && "confirms", channel.transactional && "transactions"]);
}

/** @param {number} prefetch */
export function prefetchText(prefetch) {
  return prefetch > 0 ? count(prefetch) : muted("No limit");
}

/** @type {import("./table.js").Columns<Api.Channel>} */
export const channelColumns = [
  {
    title: "Channel",
    kind: "name",
    sort: "name",
    cell: (channel) => [link(channel.name, "channels", channel.name), channelMode(channel)],
  },
  { title: "User", sort: "user", cell: ({ user }) => user },
  { title: "Node", sort: "node", cell: ({ node }) => nodeLink(node) },
  { title: "State", sort: "state", cell: clientState },
  {
    title: "Unconfirmed",
    kind: "number",
    sort: "messages_unconfirmed",
    cell: (channel) => count(channel.messages_unconfirmed),
  },
  {
    title: "Unacked",
    kind: "number",
    sort: "messages_unacknowledged",
    cell: (channel) => count(channel.messages_unacknowledged),
  },
  rateColumn("Published", "publish"),
  rateColumn("Delivered", "deliver_get"),
];

/** @type {import("./table.js").Columns<Api.Consumer>} */
export const consumerColumns = [
  {
    title: "Tag",
    kind: "name",
    cell: (consumer) => [consumer.consumer_tag, badges([consumer.exclusive && "exclusive"])],
  },
  { title: "Queue", sort: "queue.name", cell: ({ queue }) => queueLink(queue) },
  {
    title: "Channel",
    cell: ({ channel_details: { name } }) => name && link(name, "channels", name),
  },
  { title: "State", cell: ({ active }) => (active ? badge("Active", "good") : badge("Waiting")) },
  { title: "Acks", cell: (consumer) => (consumer.ack_required ? "Manual" : "Automatic") },
  {
    title: "Prefetch",
    kind: "number",
    sort: "prefetch_count",
    cell: (consumer) => prefetchText(consumer.prefetch_count),
  },
];

/** @param {Api.Consumer} consumer */
export function consumerKey(consumer) {
  return [consumer.channel_details.name, consumer.consumer_tag];
}

/** @param {Api.Consumer[]} consumers */
export function consumerTable(consumers) {
  return [
    consumers.length > consumersShownMax &&
      muted(`The first ${consumersShownMax} of ${count(consumers.length)}`),
    table(consumers.slice(0, consumersShownMax), {
      columns: consumerColumns,
      key: consumerKey,
      empty: emptyState("No consumers"),
    }),
  ];
}
