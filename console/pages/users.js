import { change, create } from "../core/api.js";
import { h } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { navigate } from "../core/router.js";
import { checkbox, checkGroup, fieldRow, textField } from "../widgets/fields.js";
import { addButton, openDialog, toast } from "../widgets/form.js";
import { badges, muted, pageHeader } from "../widgets/layout.js";
import { link } from "../widgets/links.js";
import { listing } from "../widgets/listing.js";

const usualTags = ["management", "policymaker", "monitoring", "administrator"];

/** @param {Api.User} [user] The one to change; otherwise a user is added. */
export function openUserEditor(user) {
  const name = textField("Name", { required: true, value: user?.name });
  const secret = { type: "password", autocomplete: "new-password" };
  const hint = user
    ? "Leave it empty to keep the present one."
    : "Leave it empty for a user who logs in by certificate.";
  const password = textField("Password", { ...secret, hint });
  const again = textField("Password again", secret);
  const tags = [...new Set([...usualTags, ...(user?.tags ?? [])])];
  const boxes = tags.map((tag) => checkbox(tag, user?.tags.includes(tag)));

  const run = async () => {
    if (password.input.value !== again.input.value) throw new Problem("The two passwords differ.");
    const credentials = password.input.value
      ? { password: password.input.value }
      : { password_hash: user?.password_hash ?? "", hashing_algorithm: user?.hashing_algorithm };
    const body = { ...credentials, tags: tags.filter((_, index) => boxes[index].input.checked) };
    const path = ["users", name.input.value];
    await (user ? change("PUT", path, body) : create(path, body));
    toast(`Saved user ${name.input.value}`);
    navigate(...path);
  };
  openDialog(
    user ? `Change user ${user.name}` : "Add a user",
    { verb: user ? "Save" : "Add user", run },
    !user && name.element,
    fieldRow(password, again),
    checkGroup("Tags", ...boxes),
    h("p", { class: "muted" }, "A user with no tag can use AMQP, but not this console."),
  );
}

/** @param {Api.User} user */
export function tagsOf({ tags }) {
  return tags.length > 0 ? badges(tags) : muted("No tags");
}

/** @param {AbortSignal} lifetime */
export function usersPage(lifetime) {
  /** @type {import("../widgets/table.js").Columns<Api.User>} */
  const columns = [
    { title: "Name", kind: "name", sort: "name", cell: ({ name }) => link(name, "users", name) },
    { title: "Tags", cell: tagsOf },
    { title: "Password", cell: (user) => (user.password_hash ? "Set" : muted("None")) },
  ];
  return [
    pageHeader("Users", { actions: addButton("Add a user", () => openUserEditor()) }),
    listing(lifetime, { path: ["users"], noun: "users", columns, key: ({ name }) => name }),
  ];
}
