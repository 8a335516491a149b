import { change, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { choiceField, fieldRow, textField, vhostField } from "../widgets/fields.js";
import { destructiveButton, form, toast } from "../widgets/form.js";
import { card, columns, emptyState, pageHeader, pairs } from "../widgets/layout.js";
import { policyLink } from "../widgets/links.js";
import { inChosenVhost, vhostColumn } from "../widgets/listing.js";
import { loadedView, whenLoaded } from "../widgets/loading.js";
import { policyPreview } from "../widgets/policy_preview.js";
import { table } from "../widgets/table.js";
import { TypedRows } from "../widgets/typed_rows.js";

const queueTargets = {
  queues: "Queues",
  classic_queues: "Classic queues",
  quorum_queues: "Quorum queues",
};
/** @type {Record<string, string>} */
const allTargets = { all: "Exchanges and queues", exchanges: "Exchanges", ...queueTargets };

const mirroring = { "ha-mode": "exactly", "ha-params": 2, "ha-sync-mode": "automatic" };
const limits = {
  "max-length": 100000,
  "max-length-bytes": 1073741824,
  overflow: "reject-publish",
  "message-ttl": 60000,
  expires: 3600000,
};
const quorum = { "delivery-limit": 20, "target-group-size": 3 };

const ordinary = {
  isOperators: false,
  resource: "policies",
  title: "Policies",
  formTitle: "Add / update a policy",
  about:
    "Of the policies that match a queue or exchange, the one with the highest priority applies, alone.",
  targets: allTargets,
  suggestions: /** @type {import("../widgets/typed_rows.js").Suggestions} */ ({
    Mirroring: mirroring,
    Limits: limits,
    Routing: {
      "dead-letter-exchange": "",
      "dead-letter-routing-key": "",
      "alternate-exchange": "",
    },
    Quorum: quorum,
  }),
};

/** @typedef {typeof ordinary} Kind */

/** @type {Kind} */
const operators = {
  isOperators: true,
  resource: "operator-policies",
  title: "Operator policies",
  formTitle: "Add / update an operator policy",
  about: "One applies on top of a queue's policy, and the stricter limit wins.",
  targets: queueTargets,
  suggestions: { Mirroring: mirroring, Limits: limits, Quorum: quorum },
};

/**
 * @param {Kind} kind
 * @param {Api.Policy[]} policies
 */
function policyTable({ resource, isOperators }, policies) {
  /** @param {Api.Policy} policy */
  const deleteButton = ({ vhost, name }) =>
    destructiveButton("Delete", {
      subject: `policy ${name}`,
      consequence:
        "Its queues lose what it gives them, mirrors included, unless another policy matches.",
      run: () => change("DELETE", [resource, vhost, name]),
      done: `Deleted policy ${name}`,
      isSmall: true,
    });
  return table(policies, {
    key: ({ vhost, name }) => [vhost, name],
    empty: emptyState("No policies", "Add one below to mirror queues or to limit them."),
    columns: [
      {
        title: "Name",
        kind: "name",
        cell: ({ vhost, name }) => policyLink(vhost, name, isOperators),
      },
      vhostColumn(),
      { title: "Pattern", cell: ({ pattern }) => h("code", {}, pattern) },
      { title: "Apply to", cell: (policy) => allTargets[policy["apply-to"]] ?? policy["apply-to"] },
      { title: "Definition", cell: ({ definition }) => pairs(definition) },
      { title: "Priority", kind: "number", cell: ({ priority }) => priority },
      { title: "Actions", kind: "buttons", cell: deleteButton },
    ],
  });
}

/**
 * @param {AbortSignal} lifetime
 * @param {Kind} kind
 * @param {Api.Policy} [policy]
 */
function editor(lifetime, { resource, isOperators, formTitle, targets, suggestions }, policy) {
  const vhost = vhostField(policy?.vhost);
  const name = textField("Name", { required: true, value: policy?.name });
  const pattern = textField("Pattern", {
    // An empty pattern matches all. A policy may have one, but in a new one it is likely a slip.
    required: policy?.pattern !== "",
    value: policy?.pattern,
    class: "code",
    hint: "A regular expression, such as ^orders\\. or .* for all",
  });
  const present = policy && {
    [policy["apply-to"]]: allTargets[policy["apply-to"]] ?? policy["apply-to"],
  };
  const target = choiceField("Apply to", { ...targets, ...present }, policy?.["apply-to"]);
  const priority = textField("Priority", {
    type: "number",
    placeholder: "0",
    value: policy?.priority,
  });
  const definition = new TypedRows("Definition", suggestions, policy?.definition);

  const readDraft = () => ({
    vhost: vhost.input.value,
    name: name.input.value,
    isOperators,
    body: {
      pattern: pattern.input.value,
      "apply-to": target.input.value,
      priority: Number(priority.input.value),
      definition: definition.read(),
    },
  });
  const run = async () => {
    const draft = readDraft();
    await change("PUT", [resource, draft.vhost, draft.name], draft.body);
    toast(`Saved policy ${draft.name}`);
    definition.announce();
  };
  const element = form(
    { verb: "Add / update policy", run },
    fieldRow(name, vhost),
    pattern.element,
    fieldRow(target, priority),
    definition.element,
  );
  return columns(
    card(formTitle, element),
    card("Before you save", policyPreview(lifetime, element, readDraft)),
  );
}

/**
 * @param {Kind} kind
 * @returns {import("../sections.js").Page}
 */
function pageOf(kind) {
  const { resource, title, about } = kind;
  return (lifetime, vhost, name) => {
    if (name === undefined) {
      const all = new Feed(lifetime, (signal) => get(inChosenVhost(resource), signal));
      return [
        pageHeader(title, { about }),
        card(
          `All ${title.toLowerCase()}`,
          loadedView(all, (found) => policyTable(kind, found)),
        ),
        editor(lifetime, kind),
      ];
    }
    /** @type {Feed<Api.Policy>} */
    const one = new Feed(lifetime, (signal) => get([resource, vhost, name], signal));
    const slot = h("div");
    one.onData((policy) => slot.hasChildNodes() || slot.append(editor(lifetime, kind, policy)));
    return [
      pageHeader(name, { parent: [title, resource] }),
      whenLoaded(
        one,
        card(
          "As it is now",
          one.view((policy) => policyTable(kind, [policy])),
        ),
        slot,
      ),
    ];
  };
}

export const policiesPage = pageOf(ordinary);
export const operatorPoliciesPage = pageOf(operators);
