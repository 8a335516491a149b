import { h } from "../core/dom.js";
import { bytes, count, duration } from "../core/format.js";
import { badge, bar, muted, notice } from "./layout.js";
import { nodeLink } from "./links.js";
import { table } from "./table.js";

/** @param {Api.Node} node */
export function nodeState(node) {
  if (!node.running) return badge("Down", "danger");
  if (node.silent) return badge("Not answering", "warning");
  if (node.mem_alarm) return badge("Memory alarm", "danger");
  if (node.disk_free_alarm) return badge("Disk alarm", "danger");
  return node.being_drained ? badge("Drained", "warning") : badge("Running", "good");
}

/** @param {Api.Node[]} nodes */
export function nodeNotices(nodes) {
  const blocked = "Publishers are blocked until it clears; consumers go on.";
  return nodes.flatMap((node) => [
    !node.running && notice("danger", nodeLink(node.name), " is down, or out of reach."),
    node.mem_alarm &&
      notice("danger", nodeLink(node.name), ` is over its memory limit. ${blocked}`),
    node.disk_free_alarm &&
      notice("danger", nodeLink(node.name), ` is short of disk space. ${blocked}`),
  ]);
}

/**
 * @param {string} label
 * @param {number | undefined} used
 * @param {number | undefined} limit
 * @param {(value: number) => string} text
 */
function gauge(label, used, limit, text) {
  if (used === undefined || !limit) return muted("–");
  const share = used / limit;
  return h(
    "div",
    { class: "gauge" },
    h("span", {}, text(used), muted(` of ${text(limit)}`)),
    bar(label, share, share > 0.8 ? "danger" : undefined),
  );
}

/** @param {Api.Node[]} nodes */
export function nodeTable(nodes) {
  return table(nodes, {
    key: ({ name }) => name,
    columns: [
      { title: "Name", kind: "name", cell: ({ name }) => nodeLink(name) },
      { title: "State", cell: nodeState },
      { title: "Type", cell: ({ type }) => type },
      { title: "Memory", cell: (node) => gauge("Memory", node.mem_used, node.mem_limit, bytes) },
      {
        title: "File descriptors",
        cell: (node) => gauge("File descriptors", node.fd_used, node.fd_total, count),
      },
      { title: "Free disk", kind: "number", cell: (node) => bytes(node.disk_free) },
      { title: "Uptime", kind: "number", cell: (node) => duration(node.uptime) },
    ],
  });
}
