import { create } from "../core/api.js";
import { count } from "../core/format.js";
import { navigate } from "../core/router.js";
import { choiceField, textField } from "../widgets/fields.js";
import { addButton, openDialog, toast } from "../widgets/form.js";
import { badges, pageHeader } from "../widgets/layout.js";
import { link } from "../widgets/links.js";
import { listing } from "../widgets/listing.js";
import { rateColumn } from "../widgets/table.js";

function openAddVhost() {
  const name = textField("Name", { required: true });
  const description = textField("Description");
  const type = choiceField("Default queue type", { classic: "Classic", quorum: "Quorum" });
  const run = async () => {
    await create(["vhosts", name.input.value], {
      description: description.input.value,
      default_queue_type: type.input.value,
    });
    toast(`Added virtual host ${name.input.value}`);
    navigate("vhosts", name.input.value);
  };
  openDialog(
    "Add a virtual host",
    { verb: "Add virtual host", run },
    name.element,
    description.element,
    type.element,
  );
}

/** @param {AbortSignal} lifetime */
export function vhostsPage(lifetime) {
  /** @type {import("../widgets/table.js").Columns<Api.Vhost>} */
  const columns = [
    {
      title: "Name",
      kind: "name",
      sort: "name",
      cell: ({ name, tags = [] }) => [link(name, "vhosts", name), badges(tags)],
    },
    { title: "Description", cell: ({ description }) => description },
    { title: "Default queue type", cell: (vhost) => vhost.default_queue_type },
    {
      title: "Ready",
      kind: "number",
      sort: "messages_ready",
      cell: (vhost) => count(vhost.messages_ready),
    },
    {
      title: "Unacked",
      kind: "number",
      sort: "messages_unacknowledged",
      cell: (vhost) => count(vhost.messages_unacknowledged),
    },
    rateColumn("In", "publish"),
    rateColumn("Out", "deliver_get"),
  ];
  return [
    pageHeader("Virtual hosts", { actions: addButton("Add a virtual host", openAddVhost) }),
    listing(lifetime, {
      path: ["vhosts"],
      noun: "virtual hosts",
      columns,
      key: ({ name }) => name,
    }),
  ];
}
