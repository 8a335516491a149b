import { change, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { navigate } from "../core/router.js";
import { userName } from "../core/session.js";
import { destructiveButton } from "../widgets/form.js";
import { pageHeader } from "../widgets/layout.js";
import { whenLoaded } from "../widgets/loading.js";
import { permissionCards } from "../widgets/permissions.js";
import { openUserEditor, tagsOf } from "./users.js";

/** @param {Api.User} user */
function actions(user) {
  const { name } = user;
  return [
    h("button", { onclick: () => openUserEditor(user) }, "Change password or tags"),
    destructiveButton("Delete", {
      subject: `user ${name}`,
      consequence: [
        "The user's connections are closed.",
        name === userName() && " This is you: you will be logged out.",
      ],
      run: () => change("DELETE", ["users", name]).then(() => navigate("users")),
      done: `Deleted user ${name}`,
    }),
  ];
}

/**
 * @param {AbortSignal} lifetime
 * @param {string} name
 */
export function userPage(lifetime, name) {
  /** @type {Feed<Api.User>} */
  const feed = new Feed(lifetime, (signal) => get(["users", name], signal));
  return [
    pageHeader(name, {
      parent: ["Users", "users"],
      about: feed.view(tagsOf),
      actions: feed.view(actions),
    }),
    whenLoaded(feed, permissionCards(lifetime, { user: name })),
  ];
}
