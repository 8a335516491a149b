import { change } from "../core/api.js";
import { h } from "../core/dom.js";
import { choiceField, fieldRow, textField } from "./fields.js";
import { destructiveButton, openDialog, toast } from "./form.js";
import { card, muted, pairs } from "./layout.js";
import { exchangeLink, queueLink } from "./links.js";
import { pagedTable } from "./listing.js";
import { TypedRows } from "./typed_rows.js";

/** @typedef {Api.Named & {end: "queue" | "source" | "destination"}} Anchor Whose bindings. */

/** @param {Pick<Api.Binding, "vhost" | "source" | "destination" | "destination_type">} binding */
function pathOf({ vhost, source, destination, destination_type: type }) {
  return ["bindings", vhost, "e", source, type === "queue" ? "q" : "e", destination];
}

/** @param {Anchor} anchor */
function openAddBinding({ vhost, name, end }) {
  const isSource = end === "source";
  const type = choiceField(
    "To",
    { queue: "Queue", exchange: "Exchange" },
    end === "destination" ? "exchange" : "queue",
  );
  const other = textField(isSource ? "Name" : "From exchange", { required: true });
  const key = textField("Routing key");
  const extras = new TypedRows("Arguments");
  const run = async () => {
    const [source, destination] = isSource ? [name, other.input.value] : [other.input.value, name];
    await change(
      "POST",
      pathOf({ vhost, source, destination, destination_type: type.input.value }),
      { routing_key: key.input.value, arguments: extras.read() },
    );
    toast(`Bound ${destination} to ${source}`);
  };
  openDialog(
    `Add a binding ${isSource ? "from" : "to"} ${name}`,
    { verb: "Bind", run },
    isSource ? fieldRow(type, other) : other.element,
    key.element,
    extras.element,
  );
}

/** @param {Api.Binding} binding */
function unbindButton(binding) {
  return (
    binding.source !== "" &&
    destructiveButton("Unbind", {
      subject: `${binding.destination} from ${binding.source}`,
      consequence: "Messages that only this binding matches will no longer reach it.",
      run: () => change("DELETE", [...pathOf(binding), binding.properties_key]),
      done: "Removed the binding",
      isSmall: true,
    })
  );
}

/** @param {Api.Binding} binding */
function destinationOf({ vhost, destination: name, destination_type: type }) {
  return type === "queue"
    ? queueLink({ vhost, name })
    : [exchangeLink({ vhost, name }), muted(" exchange")];
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} title
 * @param {Anchor} anchor
 */
export function bindingsCard(lifetime, title, anchor) {
  const { vhost, name, end } = anchor;
  /** @type {import("./table.js").Columns<Api.Binding>} */
  const columns = [
    end === "source"
      ? { title: "To", kind: "name", cell: destinationOf }
      : {
          title: "From",
          kind: "name",
          cell: ({ source }) => exchangeLink({ vhost, name: source }),
        },
    { title: "Routing key", cell: (binding) => h("code", {}, binding.routing_key) },
    { title: "Arguments", cell: (binding) => pairs(binding.arguments) },
    { title: "Actions", kind: "buttons", cell: unbindButton },
  ];
  const add = h(
    "button",
    { class: "small", onclick: () => openAddBinding(anchor) },
    "Add a binding",
  );
  const { pager, rows } = pagedTable(lifetime, {
    path:
      end === "queue"
        ? ["queues", vhost, name, "bindings"]
        : ["exchanges", vhost, name, "bindings", end],
    noun: "bindings",
    columns,
    key: (binding) => [...pathOf(binding), binding.properties_key],
    secondsMin: 10,
  });
  return card({ title, actions: [pager, add] }, rows);
}
