import { change } from "../core/api.js";
import { navigate } from "../core/router.js";
import { bindingsCard } from "../widgets/bindings.js";
import { historyFeed, ratesCard, spanChooser } from "../widgets/chart.js";
import { destructiveButton } from "../widgets/form.js";
import { card, columns, emptyState, facts, muted, pageHeader, pairs } from "../widgets/layout.js";
import { defaultExchange, exchangeTitle, policyLink } from "../widgets/links.js";
import { whenLoaded } from "../widgets/loading.js";
import { publishCard } from "../widgets/publish.js";
import { exchangeFeatures } from "./exchanges.js";

/** @param {Api.Exchange} exchange */
function settings(exchange) {
  return facts([
    ["Type", `${exchange.type}, ${exchange.durable ? "durable" : "transient"}`],
    ["Policy", policyLink(exchange.vhost, exchange.policy) || muted("None")],
    ["Arguments", pairs(exchange.arguments)],
  ]);
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} vhost
 * @param {string} name
 */
export function exchangePage(lifetime, vhost, name) {
  const path = ["exchanges", vhost, name];
  /** @type {import("../core/feed.js").Feed<Api.Exchange>} */
  const feed = historyFeed(lifetime, path, ["msg_rates"]);
  const remove =
    !name.startsWith("amq.") &&
    destructiveButton("Delete", {
      subject: `exchange ${name}`,
      consequence: "Its bindings go with it, and clients that publish to it get an error.",
      run: () => change("DELETE", path).then(() => navigate("exchanges")),
      done: `Deleted exchange ${name}`,
    });
  const bindings =
    name === defaultExchange
      ? card("Bindings", emptyState("Every queue is bound here", "Its name is the routing key."))
      : [
          bindingsCard(lifetime, "Bindings from it", { vhost, name, end: "source" }),
          bindingsCard(lifetime, "Bindings to it", { vhost, name, end: "destination" }),
        ];
  return [
    pageHeader(exchangeTitle(name), {
      parent: ["Exchanges", "exchanges"],
      about: feed.view((exchange) => [`In virtual host ${vhost}`, exchangeFeatures(exchange)]),
      actions: [spanChooser(), remove],
    }),
    whenLoaded(
      feed,
      columns(
        ratesCard(feed, { publish_in: "In", publish_out: "Out" }),
        card("Settings", feed.view(settings)),
      ),
      bindings,
      publishCard(vhost, name),
    ),
  ];
}
