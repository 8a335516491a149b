// Forms, dialogs and the messages that they leave behind.

import { h, uniqueId } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { icon } from "./icons.js";
import { notice } from "./layout.js";

/** @typedef {import("../core/dom.js").Content} Content */

/**
 * @typedef {object} Submission
 * @property {string} verb The label of the button.
 * @property {() => Promise<unknown>} run A Problem that it throws is shown in the form.
 * @property {boolean} [isDestructive]
 * @property {Content} [otherButtons]
 */

const toastMs = 5000;

/** @param {string} text */
export function toast(text) {
  const element = h("div", { class: "toast" }, icon("good"), text);
  document.getElementById("toasts")?.append(element);
  setTimeout(() => element.remove(), toastMs);
}

/**
 * @param {Submission} submission
 * @param {Content[]} content
 */
export function form({ verb, run, isDestructive, otherButtons }, ...content) {
  const complaint = h("div", { class: "status", role: "alert" });
  const submit = h("button", { class: isDestructive ? "destructive" : "primary" }, verb);
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    submit.ariaDisabled = "true";
    complaint.replaceChildren();
    try {
      await run();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      complaint.append(notice("danger", error.message));
    } finally {
      submit.ariaDisabled = "false";
    }
  };
  return h(
    "form",
    { class: "stack", onsubmit },
    ...content,
    complaint,
    h("div", { class: "actions" }, submit, otherButtons),
  );
}

/**
 * A form in a modal dialog, which closes once it has succeeded.
 * @param {string} title
 * @param {Submission} submission
 * @param {Content[]} content
 */
export function openDialog(title, submission, ...content) {
  const titleId = uniqueId();
  const dialog = h("dialog", { "aria-labelledby": titleId });
  dialog.onclose = () => dialog.remove();
  const cancel = h(
    "button",
    { type: "button", autofocus: submission.isDestructive, onclick: () => dialog.close() },
    "Cancel",
  );
  const run = () => submission.run().then(() => dialog.close());
  dialog.append(
    h("h2", { id: titleId }, title),
    form({ ...submission, run, otherButtons: cancel }, ...content),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A button that asks before it does something that cannot be undone.
 * @param {string} verb
 * @param {object} deed
 * @param {string} deed.subject Completes the verb: "queue orders".
 * @param {Content} deed.consequence
 * @param {() => Promise<unknown>} deed.run
 * @param {string} deed.done
 * @param {boolean} [deed.isSmall]
 */
export function destructiveButton(verb, { subject, consequence, run, done, isSmall }) {
  const onclick = () =>
    openDialog(
      `${verb} ${subject}?`,
      { verb, isDestructive: true, run: () => run().then(() => toast(done)) },
      h("p", {}, consequence),
    );
  return h(
    "button",
    {
      type: "button",
      class: isSmall ? "wary small" : "wary",
      "aria-label": `${verb} ${subject}`,
      onclick,
    },
    verb,
  );
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export function addButton(label, onclick) {
  return h("button", { class: "primary", onclick }, icon("add"), label);
}
