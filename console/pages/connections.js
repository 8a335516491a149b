import { h } from "../core/dom.js";
import { bandwidth, count } from "../core/format.js";
import { clientState } from "../widgets/client_tables.js";
import { badges, pageHeader } from "../widgets/layout.js";
import { link, nodeLink } from "../widgets/links.js";
import { inChosenVhost, listing, vhostColumn } from "../widgets/listing.js";

/** @param {Api.Connection} connection */
function nameOf({ name, ssl, client_properties: properties }) {
  const given = properties?.connection_name;
  return [
    link(name, "connections", name),
    badges([ssl && "TLS"]),
    typeof given === "string" && h("small", {}, given),
  ];
}

/** @param {AbortSignal} lifetime */
export function connectionsPage(lifetime) {
  /** @type {import("../widgets/table.js").Columns<Api.Connection>} */
  const columns = [
    { title: "Name", kind: "name", sort: "name", cell: nameOf },
    vhostColumn(),
    { title: "User", sort: "user", cell: ({ user }) => user },
    { title: "Node", sort: "node", cell: ({ node }) => nodeLink(node) },
    { title: "State", sort: "state", cell: clientState },
    {
      title: "Channels",
      kind: "number",
      sort: "channels",
      cell: ({ channels }) => count(channels),
    },
    {
      title: "From client",
      kind: "number",
      sort: "recv_oct_details.rate",
      cell: (one) => bandwidth(one.recv_oct_details?.rate),
    },
    {
      title: "To client",
      kind: "number",
      sort: "send_oct_details.rate",
      cell: (one) => bandwidth(one.send_oct_details?.rate),
    },
  ];
  return [
    pageHeader("Connections"),
    listing(lifetime, {
      path: inChosenVhost("connections"),
      noun: "connections",
      advice: "Clients appear here as soon as they connect.",
      columns,
      key: ({ name }) => name,
    }),
  ];
}
