import { create } from "../core/api.js";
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
import { badges, pageHeader } from "../widgets/layout.js";
import { exchangeLink, policyLink } from "../widgets/links.js";
import { inChosenVhost, listing, vhostColumn } from "../widgets/listing.js";
import { rateColumn } from "../widgets/table.js";
import { TypedRows } from "../widgets/typed_rows.js";

const types = ["direct", "fanout", "topic", "headers", "x-consistent-hash", "x-delayed-message"];

/** @param {Api.Exchange} exchange */
export function exchangeFeatures(exchange) {
  return badges([
    !exchange.durable && "transient",
    exchange.auto_delete && "auto-delete",
    exchange.internal && "internal",
  ]);
}

function openAddExchange() {
  const name = textField("Name", { required: true });
  const vhost = vhostField();
  const type = choiceField("Type", types);
  const durable = checkbox("Durable", true);
  const autoDelete = checkbox("Auto-delete");
  const internal = checkbox("Internal");
  const extras = new TypedRows("Arguments", {
    Usual: { "alternate-exchange": "", "x-delayed-type": "direct" },
  });
  const run = async () => {
    const path = ["exchanges", vhost.input.value, name.input.value];
    await create(path, {
      type: type.input.value,
      durable: durable.input.checked,
      auto_delete: autoDelete.input.checked,
      internal: internal.input.checked,
      arguments: extras.read(),
    });
    toast(`Added exchange ${name.input.value}`);
    navigate(...path);
  };
  openDialog(
    "Add an exchange",
    { verb: "Add exchange", run },
    name.element,
    fieldRow(vhost, type),
    checkGroup("Features", durable, autoDelete, internal),
    extras.element,
  );
}

/** @param {AbortSignal} lifetime */
export function exchangesPage(lifetime) {
  /** @type {import("../widgets/table.js").Columns<Api.Exchange>} */
  const columns = [
    {
      title: "Name",
      kind: "name",
      sort: "name",
      cell: (exchange) => [exchangeLink(exchange), exchangeFeatures(exchange)],
    },
    vhostColumn(),
    { title: "Type", sort: "type", cell: ({ type }) => type },
    { title: "Policy", sort: "policy", cell: ({ vhost, policy }) => policyLink(vhost, policy) },
    rateColumn("In", "publish_in"),
    rateColumn("Out", "publish_out"),
  ];
  return [
    pageHeader("Exchanges", { actions: addButton("Add an exchange", openAddExchange) }),
    listing(lifetime, {
      path: inChosenVhost("exchanges"),
      noun: "exchanges",
      columns,
      key: ({ vhost, name }) => [vhost, name],
    }),
  ];
}
