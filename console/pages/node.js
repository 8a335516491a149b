import { get } from "../core/api.js";
import { Feed } from "../core/feed.js";
import { bytes, count, duration } from "../core/format.js";
import { card, columns, emptyState, facts, pageHeader, tiles } from "../widgets/layout.js";
import { whenLoaded } from "../widgets/loading.js";
import { nodeNotices, nodeState } from "../widgets/node_status.js";
import { table } from "../widgets/table.js";

/** @param {Api.Node} node */
function resources(node) {
  return (
    node.running &&
    tiles([
      ["Memory", bytes(node.mem_used), `alarm above ${bytes(node.mem_limit)}`],
      ["Free disk", bytes(node.disk_free), `alarm below ${bytes(node.disk_free_limit)}`],
      ["File descriptors", count(node.fd_used), `of ${count(node.fd_total)}`],
      ["Uptime", duration(node.uptime)],
    ])
  );
}

/** @param {Api.Node} node */
function details(node) {
  return facts([
    ["State", nodeState(node)],
    ["Type", node.type],
    ["Processors", node.processors],
    ["Process id", node.os_pid],
    ["Data folder", node.db_dir],
    ["Configuration", node.config_files?.join(", ")],
    ["Plugins", node.enabled_plugins?.join(", ")],
  ]);
}

/** @param {Api.Listener[]} listeners */
function listenerTable(listeners) {
  return table(listeners, {
    key: (listener) => listener,
    empty: emptyState("None known", "The node is not answering."),
    columns: [
      { title: "Protocol", cell: ({ protocol }) => protocol },
      { title: "Address", cell: (listener) => listener.ip_address },
      { title: "Port", kind: "number", cell: ({ port }) => port },
    ],
  });
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} name
 */
export function nodePage(lifetime, name) {
  /** @type {Feed<Api.Node>} */
  const feed = new Feed(lifetime, (signal) => get(["nodes", name], signal));
  /** @type {Feed<Api.Overview>} */
  const overview = new Feed(
    lifetime,
    (signal) => get(["overview"], signal, { columns: "listeners" }),
    10,
  );
  return [
    pageHeader(name, { parent: ["Nodes", "nodes"] }),
    whenLoaded(
      feed,
      feed.view((node) => [nodeNotices([node]), resources(node)]),
      columns(
        card("Details", feed.view(details)),
        card(
          "Listeners",
          overview.view(({ listeners = [] }) =>
            listenerTable(listeners.filter(({ node }) => node === name)),
          ),
        ),
      ),
    ),
  ];
}
