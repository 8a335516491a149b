import { count } from "../core/format.js";
import { historyFeed, ratesCard, spanChooser } from "../widgets/chart.js";
import { channelMode, clientState, consumerTable, prefetchText } from "../widgets/client_tables.js";
import { card, columns, facts, pageHeader } from "../widgets/layout.js";
import { link, nodeLink } from "../widgets/links.js";
import { whenLoaded } from "../widgets/loading.js";

/** @param {Api.Channel} channel */
function details(channel) {
  const connection = channel.connection_details.name;
  return facts([
    ["Connection", link(connection, "connections", connection)],
    ["User", channel.user],
    ["Node", nodeLink(channel.node)],
    ["Prefetch", prefetchText(channel.prefetch_count)],
    ["Global prefetch", prefetchText(channel.global_prefetch_count)],
    ["Unacknowledged", count(channel.messages_unacknowledged)],
    ["Unconfirmed", count(channel.messages_unconfirmed)],
  ]);
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} name
 */
export function channelPage(lifetime, name) {
  /** @type {import("../core/feed.js").Feed<Api.Channel>} */
  const feed = historyFeed(lifetime, ["channels", name], ["msg_rates"]);
  return [
    pageHeader(name, {
      parent: ["Channels", "channels"],
      about: feed.view((channel) => [
        clientState(channel),
        `In virtual host ${channel.vhost}`,
        channelMode(channel),
      ]),
      actions: spanChooser(),
    }),
    whenLoaded(
      feed,
      columns(ratesCard(feed), card("Details", feed.view(details))),
      card(
        "Consumers",
        feed.view((channel) => consumerTable(channel.consumer_details ?? [])),
      ),
    ),
  ];
}
