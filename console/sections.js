// The console's map: it makes the navigation, and leads an address to its page.

import { channelPage } from "./pages/channel.js";
import { channelsPage } from "./pages/channels.js";
import { clusterPage } from "./pages/cluster.js";
import { connectionPage } from "./pages/connection.js";
import { connectionsPage } from "./pages/connections.js";
import { consumersPage } from "./pages/consumers.js";
import { definitionsPage } from "./pages/definitions.js";
import { exchangePage } from "./pages/exchange.js";
import { exchangesPage } from "./pages/exchanges.js";
import { nodePage } from "./pages/node.js";
import { nodesPage } from "./pages/nodes.js";
import { overviewPage } from "./pages/overview.js";
import { operatorPoliciesPage, policiesPage } from "./pages/policies.js";
import { queuePage } from "./pages/queue.js";
import { queuesPage } from "./pages/queues.js";
import { userPage } from "./pages/user.js";
import { usersPage } from "./pages/users.js";
import { vhostPage } from "./pages/vhost.js";
import { vhostsPage } from "./pages/vhosts.js";

/** @typedef {(lifetime: AbortSignal, ...names: string[]) => import("./core/dom.js").Leaf[]} Page */

/**
 * @typedef {object} Section
 * @property {string} group
 * @property {string} label
 * @property {string} path
 * @property {import("./widgets/icons.js").IconName} icon
 * @property {import("./core/session.js").Tag} tag
 * @property {Record<number, Page | undefined>} pages By the number of names after the path.
 */

/** @type {[string, string, string, Section["icon"], Section["tag"], Section["pages"]][]} */
const rows = [
  ["Status", "Overview", "", "overview", "management", { 0: overviewPage }],
  ["Status", "Cluster", "cluster", "cluster", "monitoring", { 0: clusterPage }],
  ["Status", "Nodes", "nodes", "nodes", "monitoring", { 0: nodesPage, 1: nodePage }],
  ["Messaging", "Queues", "queues", "queues", "management", { 0: queuesPage, 2: queuePage }],
  [
    "Messaging",
    "Exchanges",
    "exchanges",
    "exchanges",
    "management",
    { 0: exchangesPage, 2: exchangePage },
  ],
  [
    "Clients",
    "Connections",
    "connections",
    "connections",
    "management",
    { 0: connectionsPage, 1: connectionPage },
  ],
  [
    "Clients",
    "Channels",
    "channels",
    "channels",
    "management",
    { 0: channelsPage, 1: channelPage },
  ],
  ["Clients", "Consumers", "consumers", "consumers", "management", { 0: consumersPage }],
  [
    "Admin",
    "Policies",
    "policies",
    "policies",
    "policymaker",
    { 0: policiesPage, 2: policiesPage },
  ],
  [
    "Admin",
    "Operator policies",
    "operator-policies",
    "shield",
    "administrator",
    { 0: operatorPoliciesPage, 2: operatorPoliciesPage },
  ],
  ["Admin", "Users", "users", "users", "administrator", { 0: usersPage, 1: userPage }],
  ["Admin", "Virtual hosts", "vhosts", "vhosts", "administrator", { 0: vhostsPage, 1: vhostPage }],
  ["Admin", "Definitions", "definitions", "definitions", "administrator", { 0: definitionsPage }],
];

/** @type {Section[]} */
export const sections = rows.map(([group, label, path, icon, tag, pages]) => ({
  group,
  label,
  path,
  icon,
  tag,
  pages,
}));
