import { consumerColumns, consumerKey } from "../widgets/client_tables.js";
import { pageHeader } from "../widgets/layout.js";
import { inChosenVhost, listing } from "../widgets/listing.js";

/** @param {AbortSignal} lifetime */
export function consumersPage(lifetime) {
  return [
    pageHeader("Consumers"),
    listing(lifetime, {
      path: inChosenVhost("consumers"),
      noun: "consumers",
      advice: "No client has subscribed to a queue.",
      columns: consumerColumns,
      key: consumerKey,
      isNameless: true,
    }),
  ];
}
