import { create } from "../core/api.js";
import { count } from "../core/format.js";
import { navigate } from "../core/router.js";
import {
  checkbox,
  checkGroup,
  choiceField,
  fieldRow,
  textField,
  vhostField,
} from "../widgets/fields.js";
import { addButton, openDialog, toast } from "../widgets/form.js";
import { pageHeader } from "../widgets/layout.js";
import { nodeLink, policyLink, queueLink } from "../widgets/links.js";
import { inChosenVhost, listing, vhostColumn } from "../widgets/listing.js";
import { copiesInSync, queueFeatures, queueState } from "../widgets/queue_status.js";
import { rateColumn } from "../widgets/table.js";
import { TypedRows } from "../widgets/typed_rows.js";

const suggestions = {
  Limits: {
    "x-max-length": 100000,
    "x-overflow": "reject-publish",
    "x-message-ttl": 60000,
    "x-expires": 3600000,
  },
  Delivery: {
    "x-dead-letter-exchange": "",
    "x-dead-letter-routing-key": "",
    "x-max-priority": 10,
    "x-single-active-consumer": true,
  },
};

function openAddQueue() {
  const name = textField("Name", { required: true });
  const vhost = vhostField();
  const type = choiceField("Type", {
    "": "The virtual host's default",
    classic: "Classic",
    quorum: "Quorum",
  });
  const durable = checkbox("Durable", true);
  const autoDelete = checkbox("Auto-delete");
  const extras = new TypedRows("Arguments", suggestions);
  const run = async () => {
    const path = ["queues", vhost.input.value, name.input.value];
    const typed = type.input.value && { "x-queue-type": type.input.value };
    await create(path, {
      durable: durable.input.checked,
      auto_delete: autoDelete.input.checked,
      arguments: { ...typed, ...extras.read() },
    });
    toast(`Added queue ${name.input.value}`);
    navigate(...path);
  };
  openDialog(
    "Add a queue",
    { verb: "Add queue", run },
    name.element,
    fieldRow(vhost, type),
    checkGroup("Features", durable, autoDelete),
    extras.element,
  );
}

/** @param {AbortSignal} lifetime */
export function queuesPage(lifetime) {
  /** @type {import("../widgets/table.js").Columns<Api.Queue>} */
  const columns = [
    {
      title: "Name",
      kind: "name",
      sort: "name",
      cell: (queue) => [queueLink(queue), queueFeatures(queue)],
    },
    vhostColumn(),
    { title: "State", sort: "state", cell: queueState },
    { title: "Primary", sort: "node", cell: ({ node }) => nodeLink(node) },
    { title: "In sync", sort: "in_sync_copies", cell: copiesInSync },
    { title: "Policy", sort: "policy", cell: ({ vhost, policy }) => policyLink(vhost, policy) },
    {
      title: "Ready",
      kind: "number",
      sort: "messages_ready",
      cell: (queue) => count(queue.messages_ready),
    },
    {
      title: "Unacked",
      kind: "number",
      sort: "messages_unacknowledged",
      cell: (queue) => count(queue.messages_unacknowledged),
    },
    {
      title: "Consumers",
      kind: "number",
      sort: "consumers",
      cell: (queue) => count(queue.consumers),
    },
    rateColumn("In", "publish"),
    rateColumn("Out", "deliver_get"),
  ];
  return [
    pageHeader("Queues", { actions: addButton("Add a queue", openAddQueue) }),
    listing(lifetime, {
      path: inChosenVhost("queues"),
      noun: "queues",
      advice: "Clients declare them, or you can add one here.",
      columns,
      key: ({ vhost, name }) => [vhost, name],
    }),
  ];
}
