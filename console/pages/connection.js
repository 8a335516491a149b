import { change } from "../core/api.js";
import { moment } from "../core/format.js";
import { navigate } from "../core/router.js";
import { may, userName } from "../core/session.js";
import { chartCard, historyFeed, spanChooser } from "../widgets/chart.js";
import { channelColumns, clientState } from "../widgets/client_tables.js";
import { destructiveButton } from "../widgets/form.js";
import { card, columns, facts, pageHeader, pairs } from "../widgets/layout.js";
import { nodeLink } from "../widgets/links.js";
import { pagedTable } from "../widgets/listing.js";
import { whenLoaded } from "../widgets/loading.js";

/** @param {Api.Connection} connection */
function closeButton({ name, user }) {
  return (
    (may("administrator") || user === userName()) &&
    destructiveButton("Close", {
      subject: `connection ${name}`,
      consequence:
        "Its unacknowledged messages go back to their queues, and its exclusive queues are deleted.",
      run: () => change("DELETE", ["connections", name]).then(() => navigate("connections")),
      done: "Closed the connection",
    })
  );
}

/** @param {Api.Connection} connection */
function details(connection) {
  return facts([
    ["User", connection.user],
    ["Node", nodeLink(connection.node)],
    ["Connected", connection.connected_at && moment(connection.connected_at)],
    ["Protocol", connection.protocol],
    ["TLS", connection.ssl ? (connection.ssl_protocol ?? "Yes") : "No"],
    ["Login", connection.auth_mechanism],
    ["Heartbeat", connection.timeout ? `${connection.timeout} s` : "Off"],
  ]);
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} name
 */
export function connectionPage(lifetime, name) {
  /** @type {import("../core/feed.js").Feed<Api.Connection>} */
  const feed = historyFeed(lifetime, ["connections", name], ["data_rates"]);
  const channels = pagedTable(lifetime, {
    path: ["connections", name, "channels"],
    noun: "channels",
    columns: channelColumns,
    key: (channel) => channel.name,
  });
  return [
    pageHeader(name, {
      parent: ["Connections", "connections"],
      about: feed.view((connection) => [
        clientState(connection),
        `In virtual host ${connection.vhost}`,
      ]),
      actions: [spanChooser(), feed.view(closeButton)],
    }),
    whenLoaded(
      feed,
      columns(
        chartCard(feed, "Data rates", "bandwidth", [
          { label: "From client", details: (connection) => connection.recv_oct_details },
          { label: "To client", details: (connection) => connection.send_oct_details },
        ]),
        card("Details", feed.view(details)),
      ),
      card({ title: "Channels", actions: channels.pager }, channels.rows),
      card(
        "Client properties",
        feed.view((connection) => pairs(connection.client_properties)),
      ),
    ),
  ];
}
