import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { count, duration, moment, plural, words } from "../core/format.js";
import { icon } from "../widgets/icons.js";
import { badge, card, emptyState, muted, notice, pageHeader } from "../widgets/layout.js";
import { nodeLink } from "../widgets/links.js";
import { loadedView } from "../widgets/loading.js";
import { amountOf, nameList, totalOf } from "../widgets/names.js";
import { table } from "../widgets/table.js";

// Each answer looks at every queue.
const impactRefreshSeconds = 5;

/** @type {Record<string, string>} */
const stoppingFates = {
  only_copy: "with no other copy in sync",
  deleted: "with no other copy, and transient: lost for good",
  no_quorum: "left without a quorum",
  no_majority: "paused with the cluster",
};

/**
 * @param {Api.NodeImpact} node
 * @returns {[import("../widgets/layout.js").Tone, string]}
 */
function verdictOn({ fates, breaks_majority: breaksMajority }) {
  if (breaksMajority) return ["danger", "The whole cluster would stop"];
  const stopping = Object.keys(stoppingFates).reduce((sum, fate) => sum + totalOf(fates[fate]), 0);
  if (stopping > 0) return ["danger", `${plural(stopping, "queue")} would stop`];
  if (fates.stale_takeover) return ["warning", "Messages would be lost"];
  return ["good", "No queue would stop"];
}

/** @param {Api.NodeImpact} node */
function consequences(node) {
  const { fates } = node;
  const [tone, verdict] = verdictOn(node);
  const listed = { ...stoppingFates, stale_takeover: "taken over by a mirror that lacks messages" };
  return [
    h(
      "div",
      { class: `verdict ${tone}` },
      h("small", {}, "If it died now"),
      h("strong", {}, icon(tone), verdict),
    ),
    !node.breaks_majority &&
      h(
        "dl",
        { class: "legend" },
        h("div", {}, h("dt", {}, "Would fail over"), h("dd", {}, count(totalOf(fates.fails_over)))),
        h(
          "div",
          {},
          h("dt", {}, "Would lose a mirror"),
          h("dd", {}, count(totalOf(fates.loses_mirror))),
        ),
      ),
    node.breaks_majority && h("p", {}, "Without it, no majority of the voters is up."),
    node.last_disc_node &&
      h("p", {}, "It is the last disc node: durable definitions could not be changed."),
    ...Object.entries(listed).map(([fate, meaning]) => {
      const names = fates[fate];
      return (
        names &&
        h(
          "div",
          { class: "outcome stops" },
          h("p", {}, h("strong", {}, amountOf(names)), ` ${meaning}`),
          nameList(names),
        )
      );
    }),
  ];
}

/** @param {Api.NodeImpact} node */
function nodeCard(node) {
  const role = `Primary of ${count(node.primary_count)}, mirror of ${count(node.mirror_count)}`;
  return h(
    "section",
    { class: "card", "aria-label": node.name, "data-key": node.name },
    h(
      "header",
      {},
      h(
        "div",
        {},
        h("h2", {}, nodeLink(node.name)),
        node.running && muted(role, !node.voter && ", no vote"),
      ),
      node.running ? badge("Running", "good") : badge("Down", "danger"),
    ),
    node.running
      ? consequences(node)
      : emptyState("Down, or out of reach", "Its copies catch up when it is back."),
  );
}

/** @param {Api.Impact} impact */
function impactCards({ nodes, stopped }) {
  return [
    totalOf(stopped) > 0 &&
      notice(
        "danger",
        h(
          "p",
          {},
          h("strong", {}, `Stopped now: ${amountOf(stopped)}.`),
          " Too few of their in-sync copies are running.",
        ),
        nameList(stopped),
      ),
    h(
      "div",
      { class: "node-cards" },
      [...nodes].sort((a, b) => a.name.localeCompare(b.name)).map(nodeCard),
    ),
  ];
}

/** @param {Api.Failover[]} failovers */
function failoverTable(failovers) {
  return table(failovers, {
    key: ({ at, from_node: node }) => [at, node],
    empty: emptyState("No recent failovers"),
    columns: [
      { title: "When", cell: ({ at }) => moment(at) },
      { title: "From", cell: (failover) => nodeLink(failover.from_node) },
      {
        title: "To",
        cell: (failover) =>
          failover.to_nodes.map((node, index) => [index > 0 && ", ", nodeLink(node)]),
      },
      { title: "Cause", cell: ({ cause }) => words(cause) },
      { title: "Queues", kind: "number", cell: ({ queues }) => count(queues) },
      { title: "Length", kind: "number", cell: (failover) => duration(failover.duration_ms) },
    ],
  });
}

/** @param {AbortSignal} lifetime */
export function clusterPage(lifetime) {
  const impact = new Feed(
    lifetime,
    (signal) => get(["warren", "failure-impact"], signal),
    impactRefreshSeconds,
  );
  const failovers = new Feed(lifetime, (signal) => get(["warren", "failovers"], signal));
  return [
    pageHeader("Cluster", {
      about: "What the sudden loss of each node would do, as the queues stand now.",
    }),
    loadedView(impact, impactCards),
    card("Recent failovers", loadedView(failovers, failoverTable)),
  ];
}
