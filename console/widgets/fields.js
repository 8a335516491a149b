// Labelled inputs. Each gives its `element` to place and its `input` to read.

import { h, uniqueId } from "../core/dom.js";
import { preference } from "../core/preferences.js";
import { knownVhosts } from "../core/session.js";

/** @typedef {Record<string, import("../core/dom.js").Attribute> & {hint?: string}} Options */

/**
 * @template {HTMLElement} Input
 * @param {string} label
 * @param {Input} input
 * @param {string} [hint]
 */
export function labelled(label, input, hint) {
  input.id = uniqueId();
  const hintId = `${input.id}-hint`;
  if (hint) input.setAttribute("aria-describedby", hintId);
  const element = h(
    "div",
    { class: "field" },
    h("label", { for: input.id }, label),
    input,
    hint && h("small", { id: hintId }, hint),
  );
  return { element, input };
}

/**
 * @param {string} label
 * @param {Options} options Attributes of the input, and a hint to show under it.
 */
export function textField(label, { hint, ...attributes } = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return labelled(label, h("input", { ...plain, ...attributes }), hint);
}

/**
 * @param {string[] | Record<string, string>} choices Values, or labels by value.
 * @param {string} [chosen]
 */
export function options(choices, chosen) {
  const entries = Array.isArray(choices)
    ? choices.map((one) => [one, one])
    : Object.entries(choices);
  return entries.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
}

/**
 * @param {string} label
 * @param {string[] | Record<string, string>} choices
 * @param {string} [chosen]
 */
export function choiceField(label, choices, chosen) {
  return labelled(label, h("select", {}, options(choices, chosen)));
}

/** @param {string} [present] That of what is being edited, which may be newer than the list. */
export function vhostField(present) {
  const names = new Set([...knownVhosts(), ...(present ? [present] : [])]);
  const field = choiceField("Virtual host", [...names], present ?? (preference("vhost") || "/"));
  field.input.required = true;
  return field;
}

/**
 * @param {string} label
 * @param {boolean} checked
 */
export function checkbox(label, checked = false) {
  const input = h("input", { type: "checkbox", id: uniqueId(), checked });
  return { element: h("label", { class: "check", for: input.id }, input, label), input };
}

/** @param {{element: HTMLElement}[]} fields */
export function fieldRow(...fields) {
  return h(
    "div",
    { class: "field-row" },
    fields.map((field) => field.element),
  );
}

/**
 * @param {string} legend
 * @param {{element: HTMLElement}[]} boxes
 */
export function checkGroup(legend, ...boxes) {
  return h(
    "fieldset",
    {},
    h("legend", {}, legend),
    h(
      "div",
      { class: "checks" },
      boxes.map((box) => box.element),
    ),
  );
}
