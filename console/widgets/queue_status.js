// How well a queue is, and where its copies are.

import { h } from "../core/dom.js";
import { plural, words } from "../core/format.js";
import { badge, badges, bar, muted, notice } from "./layout.js";
import { nodeLink } from "./links.js";
import { table } from "./table.js";

/** @param {Api.Queue} queue */
export function queueState({ state = "unknown" }) {
  if (state === "running") return badge("Running", "good");
  return badge(words(state), ["down", "minority"].includes(state) ? "danger" : "warning");
}

/** @param {Api.Queue} queue */
export function queueFeatures(queue) {
  return badges([
    queue.type === "quorum" && "quorum",
    !queue.durable && "transient",
    queue.exclusive && "exclusive",
    queue.auto_delete && "auto-delete",
  ]);
}

/** @param {Api.Queue} queue */
export function copiesInSync({ replicas = [] }) {
  const inSync = replicas.filter((replica) => replica.in_sync).length;
  if (replicas.length <= 1) return muted("Not mirrored");
  return h(
    "span",
    { class: inSync < replicas.length ? "copies short" : "copies" },
    replicas.map((_, index) => h("i", { class: index < inSync && "filled" })),
    `${inSync} of ${replicas.length}`,
  );
}

/** @param {Api.Queue} queue */
export function queueNotice({ state, replicas = [] }) {
  if (state === "down")
    return notice(
      "danger",
      "No copy that is in sync is running. The queue is back when one of their nodes is.",
    );
  if (state === "minority")
    return notice(
      "danger",
      "Most of its replicas must be in sync before it confirms messages again.",
    );
  const inSync = replicas.filter((replica) => replica.in_sync).length;
  return (
    inSync === 1 &&
    replicas.length > 1 &&
    notice("warning", "Only one copy is in sync. The queue would stop if its node died.")
  );
}

/** @param {Api.Queue} queue */
export function syncsByHand(queue) {
  return queue.effective_policy_definition?.["ha-sync-mode"] === "manual";
}

/**
 * @param {Api.Queue} queue
 * @param {Api.Replica} replica
 */
function syncState(queue, { in_sync: inSync, running, progress, missing_messages: missing }) {
  if (!running) return badge("Node down", "danger");
  if (inSync) return badge("In sync", "good");
  // Only a primary knows how far behind a mirror is.
  if (queue.messages === undefined) return badge("Not in sync", "warning");
  const state = `${syncsByHand(queue) ? "Behind" : "Catching up"}: ${Math.floor(progress * 100)}%`;
  return h(
    "div",
    { class: "gauge" },
    h("span", {}, state, muted(`, lacks ${plural(missing, "message")}`)),
    bar("Catch-up progress", progress, "warning"),
  );
}

/** @param {Api.Queue} queue */
export function replicaTable(queue) {
  return table(queue.replicas ?? [], {
    key: ({ node }) => node,
    columns: [
      { title: "Node", kind: "name", cell: ({ node }) => nodeLink(node) },
      {
        title: "Role",
        cell: ({ role }) => (role === "primary" ? badge("Primary", "accent") : badge("Mirror")),
      },
      { title: "State", cell: (replica) => syncState(queue, replica) },
    ],
  });
}
