import { channelColumns } from "../widgets/client_tables.js";
import { pageHeader } from "../widgets/layout.js";
import { inChosenVhost, listing } from "../widgets/listing.js";

/** @param {AbortSignal} lifetime */
export function channelsPage(lifetime) {
  return [
    pageHeader("Channels"),
    listing(lifetime, {
      path: inChosenVhost("channels"),
      noun: "channels",
      advice: "Clients open them on their connections.",
      columns: channelColumns,
      key: ({ name }) => name,
    }),
  ];
}
