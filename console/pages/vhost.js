import { change } from "../core/api.js";
import { navigate } from "../core/router.js";
import { depthCard, historyFeed, ratesCard, spanChooser } from "../widgets/chart.js";
import { destructiveButton } from "../widgets/form.js";
import { columns, pageHeader } from "../widgets/layout.js";
import { whenLoaded } from "../widgets/loading.js";
import { permissionCards } from "../widgets/permissions.js";

/**
 * @param {AbortSignal} lifetime
 * @param {string} name
 */
export function vhostPage(lifetime, name) {
  /** @type {import("../core/feed.js").Feed<Api.Vhost>} */
  const feed = historyFeed(lifetime, ["vhosts", name], ["lengths", "msg_rates"]);
  const remove = destructiveButton("Delete", {
    subject: `virtual host ${name}`,
    consequence:
      "All its queues, messages, exchanges, policies and permissions go for good, and its connections are closed.",
    run: () => change("DELETE", ["vhosts", name]).then(() => navigate("vhosts")),
    done: `Deleted virtual host ${name}`,
  });
  return [
    pageHeader(name, {
      parent: ["Virtual hosts", "vhosts"],
      about: feed.view(({ description }) => description),
      actions: [spanChooser(), remove],
    }),
    whenLoaded(
      feed,
      columns(
        depthCard(feed, (vhost) => vhost),
        ratesCard(feed),
      ),
      permissionCards(lifetime, { vhost: name }),
    ),
  ];
}
