import { get } from "../core/api.js";
import { Feed } from "../core/feed.js";
import { card, pageHeader } from "../widgets/layout.js";
import { loadedView } from "../widgets/loading.js";
import { nodeNotices, nodeTable } from "../widgets/node_status.js";

/** @param {AbortSignal} lifetime */
export function nodesPage(lifetime) {
  /** @type {Feed<Api.Node[]>} */
  const feed = new Feed(lifetime, (signal) => get(["nodes"], signal));
  return [
    pageHeader("Nodes"),
    loadedView(feed, (nodes) => [nodeNotices(nodes), card("Members", nodeTable(nodes))]),
  ];
}
