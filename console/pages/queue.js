import { change } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes, count, plural } from "../core/format.js";
import { navigate } from "../core/router.js";
import { bindingsCard } from "../widgets/bindings.js";
import { depthCard, historyFeed, ratesCard, spanChooser } from "../widgets/chart.js";
import { consumerTable } from "../widgets/client_tables.js";
import { destructiveButton, openDialog, toast } from "../widgets/form.js";
import { card, columns, facts, muted, pageHeader, pairs, tiles } from "../widgets/layout.js";
import { defaultExchange, policyLink } from "../widgets/links.js";
import { whenLoaded } from "../widgets/loading.js";
import { peekCard } from "../widgets/peek.js";
import { publishCard } from "../widgets/publish.js";
import {
  queueFeatures,
  queueNotice,
  queueState,
  replicaTable,
  syncsByHand,
} from "../widgets/queue_status.js";

/** @param {Api.Queue} queue */
function pathOf({ vhost, name }) {
  return ["queues", vhost, name];
}

/** @param {Api.Queue} queue */
function dangerousActions(queue) {
  /** @param {number | undefined} amount */
  const holding = (amount) => amount !== undefined && ` It has ${count(amount)} now.`;
  const subject = `queue ${queue.name}`;
  return [
    destructiveButton("Purge", {
      subject,
      consequence: ["All its ready messages are dropped for good.", holding(queue.messages_ready)],
      run: () => change("DELETE", [...pathOf(queue), "contents"]),
      done: `Purged ${subject}`,
    }),
    destructiveButton("Delete", {
      subject,
      consequence: [
        "It goes for good, with its bindings and all its messages.",
        holding(queue.messages),
      ],
      run: () => change("DELETE", pathOf(queue)).then(() => navigate("queues")),
      done: `Deleted ${subject}`,
    }),
  ];
}

/** @param {Api.Queue} queue */
function syncButton(queue) {
  const behind =
    queue.replicas?.filter((replica) => replica.running && !replica.in_sync).length ?? 0;
  const run = () =>
    change("POST", [...pathOf(queue), "actions"], { action: "sync" }).then(() =>
      toast("Synchronising"),
    );
  const onclick = () =>
    openDialog(
      `Synchronise ${queue.name}?`,
      { verb: "Synchronise", run },
      h(
        "p",
        {},
        `Its backlog is copied to ${plural(behind, "mirror")}. The queue goes on serving meanwhile.`,
      ),
    );
  return (
    syncsByHand(queue) &&
    queue.state === "running" &&
    behind > 0 &&
    h("button", { class: "small", onclick }, "Synchronise")
  );
}

/** @param {Api.Queue} queue */
function totals(queue) {
  return tiles([
    ["Ready", count(queue.messages_ready)],
    ["Unacknowledged", count(queue.messages_unacknowledged)],
    ["Consumers", count(queue.consumers)],
    ["Message bytes", bytes(queue.message_bytes)],
  ]);
}

/** @param {Api.Queue} queue */
function settings(queue) {
  return facts([
    ["Type", `${queue.type}, ${queue.durable ? "durable" : "transient"}`],
    ["Policy", policyLink(queue.vhost, queue.policy) || muted("None")],
    ["Operator policy", policyLink(queue.vhost, queue.operator_policy, true)],
    ["In effect", pairs(queue.effective_policy_definition)],
    ["Arguments", pairs(queue.arguments)],
  ]);
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} vhost
 * @param {string} name
 */
export function queuePage(lifetime, vhost, name) {
  /** @type {import("../core/feed.js").Feed<Api.Queue>} */
  const feed = historyFeed(lifetime, ["queues", vhost, name], ["lengths", "msg_rates"]);
  return [
    pageHeader(name, {
      parent: ["Queues", "queues"],
      about: feed.view((queue) => [
        queueState(queue),
        `In virtual host ${vhost}`,
        queueFeatures(queue),
      ]),
      actions: [spanChooser(), feed.view(dangerousActions)],
    }),
    whenLoaded(
      feed,
      feed.view((queue) => [queueNotice(queue), totals(queue)]),
      columns(
        card({ title: "Replicas", actions: feed.view(syncButton) }, feed.view(replicaTable)),
        card("Settings", feed.view(settings)),
      ),
      columns(
        depthCard(feed, (queue) => queue),
        ratesCard(feed),
      ),
      card(
        "Consumers",
        feed.view((queue) => consumerTable(queue.consumer_details ?? [])),
      ),
      bindingsCard(lifetime, "Bindings", { vhost, name, end: "queue" }),
      columns(publishCard(vhost, defaultExchange, name), peekCard(vhost, name)),
    ),
  ];
}
