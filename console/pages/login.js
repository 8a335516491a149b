import { logIn } from "../core/api.js";
import { h } from "../core/dom.js";
import { textField } from "../widgets/fields.js";
import { form } from "../widgets/form.js";
import { notice } from "../widgets/layout.js";
import { brand } from "../widgets/shell.js";

/**
 * @param {() => Promise<void>} enter
 * @param {string} [complaint]
 */
export function loginPage(enter, complaint) {
  const name = textField("Username", { required: true, autocomplete: "username" });
  const password = textField("Password", {
    required: true,
    type: "password",
    autocomplete: "current-password",
  });
  const run = () => logIn(name.input.value, password.input.value).then(enter);
  return h(
    "main",
    { class: "login" },
    brand(),
    h(
      "section",
      { class: "card" },
      h("h1", {}, "Log in"),
      complaint && notice("warning", complaint),
      form({ verb: "Log in", run }, name.element, password.element),
    ),
  );
}
