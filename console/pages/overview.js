import { get } from "../core/api.js";
import { Feed } from "../core/feed.js";
import { count } from "../core/format.js";
import { may } from "../core/session.js";
import { depthCard, historyFeed, ratesCard, spanChooser } from "../widgets/chart.js";
import { card, columns, pageHeader, tiles } from "../widgets/layout.js";
import { link } from "../widgets/links.js";
import { whenLoaded } from "../widgets/loading.js";
import { nodeNotices, nodeTable } from "../widgets/node_status.js";

/** @param {Api.Overview} overview */
function totals({ object_totals: objects }) {
  const sections = {
    Queues: "queues",
    Exchanges: "exchanges",
    Connections: "connections",
    Channels: "channels",
    Consumers: "consumers",
  };
  return tiles(
    Object.entries(sections).map(([label, name]) => [label, link(count(objects[name]), name)]),
  );
}

/** @param {AbortSignal} lifetime */
export function overviewPage(lifetime) {
  /** @type {Feed<Api.Overview>} */
  const overview = historyFeed(lifetime, ["overview"], ["lengths", "msg_rates"]);
  /** @type {Feed<Api.Node[]> | undefined} */
  const nodes = may("monitoring")
    ? new Feed(lifetime, (signal) => get(["nodes"], signal))
    : undefined;
  const about = overview.view(({ cluster_name: name, node }) => [
    `Cluster ${name}`,
    node && `, as seen from ${node}`,
  ]);
  return [
    pageHeader("Overview", { about, actions: spanChooser() }),
    whenLoaded(
      overview,
      nodes?.view(nodeNotices),
      overview.view(totals),
      columns(
        depthCard(overview, (data) => data.queue_totals),
        ratesCard(overview),
      ),
      nodes && card("Nodes", nodes.view(nodeTable)),
    ),
  ];
}
