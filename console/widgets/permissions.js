// The permissions of one user, or in one virtual host.

import { change, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { words } from "../core/format.js";
import { fieldRow, textField, vhostField } from "./fields.js";
import { destructiveButton, openDialog, toast } from "./form.js";
import { card, emptyState, muted } from "./layout.js";
import { link } from "./links.js";
import { loadedView } from "./loading.js";
import { table } from "./table.js";

/** @typedef {{user: string, vhost?: undefined} | {vhost: string, user?: undefined}} Holder */

const kinds = [
  {
    resource: "permissions",
    isTopic: false,
    noun: "permissions",
    rights: ["configure", "write", "read"],
    about:
      "Each is a regular expression for the names of queues and exchanges. An empty one allows nothing.",
    whenNone: "A user needs them to connect to a virtual host.",
    whenCleared: "The user loses all access to that virtual host.",
  },
  {
    resource: "topic-permissions",
    isTopic: true,
    noun: "topic permissions",
    rights: ["write", "read"],
    about: "Each is a regular expression for routing keys on one topic exchange.",
    whenNone: "Without them, every routing key is allowed.",
    whenCleared:
      "The user may then use any routing key, on every topic exchange of that virtual host.",
  },
];

/** @typedef {(typeof kinds)[number]} Kind */

/**
 * @param {Kind} kind
 * @param {Holder} holder
 * @param {Api.Permission} [present]
 */
function openEditor({ resource, isTopic, noun, rights, about }, holder, present) {
  const other =
    holder.user === undefined
      ? textField("User", { required: true, value: present?.user })
      : vhostField(present?.vhost);
  const exchange = textField("Exchange", {
    required: true,
    value: present?.exchange ?? "amq.topic",
  });
  const patterns = rights.map((right) =>
    textField(words(right), { class: "code", value: present?.[right] ?? ".*" }),
  );
  const run = async () => {
    const { user = other.input.value, vhost = other.input.value } = holder;
    const body = Object.fromEntries(
      rights.map((right, index) => [right, patterns[index].input.value]),
    );
    await change(
      "PUT",
      [resource, vhost, user],
      isTopic ? { ...body, exchange: exchange.input.value } : body,
    );
    toast(`Set the ${noun} of ${user} in ${vhost}`);
  };
  openDialog(
    `Set ${noun}`,
    { verb: "Save", run },
    isTopic ? fieldRow(other, exchange) : other.element,
    fieldRow(...patterns),
    h("p", { class: "muted" }, about),
  );
}

/**
 * @param {Kind} kind
 * @param {Holder} holder
 * @param {Api.Permission[]} permissions
 */
function permissionTable(kind, holder, permissions) {
  /** @param {Api.Permission} permission */
  const buttons = (permission) => [
    h("button", { class: "small", onclick: () => openEditor(kind, holder, permission) }, "Edit"),
    destructiveButton("Clear", {
      subject: `the ${kind.noun} of ${permission.user} in ${permission.vhost}`,
      consequence: kind.whenCleared,
      run: () => change("DELETE", [kind.resource, permission.vhost, permission.user]),
      done: `Cleared the ${kind.noun}`,
      isSmall: true,
    }),
  ];
  /** @type {(right: string) => import("./table.js").Column<Api.Permission>} */
  const rightColumn = (right) => ({
    title: words(right),
    cell: (one) => (one[right] ? h("code", {}, one[right]) : muted("Nothing")),
  });
  return table(permissions, {
    key: ({ user, vhost, exchange }) => [user, vhost, exchange],
    empty: emptyState(`No ${kind.noun}`, kind.whenNone),
    columns: [
      holder.user === undefined
        ? { title: "User", kind: "name", cell: ({ user }) => link(user, "users", user) }
        : {
            title: "Virtual host",
            kind: "name",
            cell: ({ vhost }) => link(vhost, "vhosts", vhost),
          },
      kind.isTopic && { title: "Exchange", cell: ({ exchange }) => exchange },
      ...kind.rights.map(rightColumn),
      { title: "Actions", kind: "buttons", cell: buttons },
    ],
  });
}

/**
 * @param {AbortSignal} lifetime
 * @param {Holder} holder
 */
export function permissionCards(lifetime, holder) {
  const path = holder.user === undefined ? ["vhosts", holder.vhost] : ["users", holder.user];
  return kinds.map((kind) => {
    const feed = new Feed(lifetime, (signal) => get([...path, kind.resource], signal));
    const actions = h(
      "button",
      { class: "small", onclick: () => openEditor(kind, holder) },
      `Set ${kind.noun}`,
    );
    return card(
      { title: words(kind.noun), actions },
      loadedView(feed, (found) => permissionTable(kind, holder, found)),
    );
  });
}
