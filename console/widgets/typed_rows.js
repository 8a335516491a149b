// Edits a table of arguments, headers or policy keys as rows of key, value and type.

import { h } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { options } from "./fields.js";
import { icon } from "./icons.js";

const types = ["String", "Number", "Boolean", "List"];

/** @typedef {Record<string, Record<string, unknown>>} Suggestions Usual values, by topic. */

/**
 * @param {unknown} value
 * @returns {[type: string, text: string]}
 */
function spell(value) {
  if (typeof value === "number") return ["Number", String(value)];
  if (typeof value === "boolean") return ["Boolean", String(value)];
  if (!Array.isArray(value)) return ["String", String(value)];
  const isPlain = value.every((item) => typeof item === "string" && /^[^\s,[][^\s,]*$/.test(item));
  return ["List", isPlain ? value.join(", ") : JSON.stringify(value)];
}

/**
 * @param {string} key
 * @param {string} text
 */
function parseNumber(key, text) {
  if (!/^-?\d+(\.\d+)?$/.test(text)) throw new Problem(`${key}: "${text}" is not a number.`);
  if (Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER) {
    throw new Problem(`${key}: ${text} is too large for a browser to send exactly.`);
  }
  return Number(text);
}

/**
 * @param {string} key
 * @param {string} text Strings between commas, or a JSON array.
 */
function parseList(key, text) {
  if (!text.startsWith("["))
    return text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem(`${key}: a list that starts with "[" must be JSON.`);
  }
}

/**
 * @param {string} key
 * @param {string} text
 * @param {string} type
 */
function parse(key, text, type) {
  if (type === "String") return text;
  const trimmed = text.trim();
  if (type === "Number") return parseNumber(key, trimmed);
  if (type === "List") return parseList(key, trimmed);
  if (/^(true|false)$/i.test(trimmed)) return trimmed.toLowerCase() === "true";
  throw new Problem(`${key}: "${text}" is neither true nor false.`);
}

/**
 * @param {string} name
 * @param {unknown} initial
 */
function makeRow(name, initial) {
  const [typeName, text] = spell(initial);
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const key = h("input", { ...plain, "aria-label": "Key", placeholder: "Key", value: name });
  const value = h("input", { ...plain, "aria-label": "Value", placeholder: "Value", value: text });
  const type = h("select", { "aria-label": "Type" }, options(types, typeName));
  type.onchange = () => (value.placeholder = type.value === "List" ? "one, two, three" : "Value");
  const remove = h(
    "button",
    { type: "button", class: "quiet", "aria-label": "Remove row" },
    icon("close"),
  );
  return {
    key,
    value,
    type,
    remove,
    element: h("div", { class: "typed-row" }, key, value, type, remove),
  };
}

export class TypedRows {
  /**
   * @param {string} legend
   * @param {Suggestions} suggestions
   * @param {Api.Table} initial
   */
  constructor(legend, suggestions = {}, initial = {}) {
    /** @type {ReturnType<typeof makeRow>[]} */
    this.rows = [];
    this.list = h("div", { class: "typed-rows" });
    this.adder = h(
      "button",
      { type: "button", class: "small", onclick: () => this.add().key.focus() },
      icon("add"),
      "Add row",
    );
    this.element = h(
      "fieldset",
      {},
      h("legend", {}, legend),
      this.list,
      this.adder,
      Object.entries(suggestions).map(([topic, usual]) => this.suggestionLine(topic, usual)),
    );
    Object.entries(initial).forEach(([key, value]) => this.add(key, value));
    if (this.rows.length === 0) this.add();
  }

  /** @returns {Api.Table} */
  read() {
    const entries = new Map();
    for (const row of this.filledRows()) {
      const key = row.key.value.trim();
      if (!key) throw new Problem(`The value "${row.value.value}" has no key.`);
      if (entries.has(key)) throw new Problem(`${key} is given twice.`);
      entries.set(key, parse(key, row.value.value, row.type.value));
    }
    return Object.fromEntries(entries);
  }

  filledRows() {
    return this.rows.filter((row) => row.key.value || row.value.value);
  }

  /** @param {unknown} value */
  add(key = "", value = "") {
    const row = makeRow(key, value);
    row.remove.onclick = () => {
      this.drop(row);
      this.adder.focus();
    };
    this.rows.push(row);
    this.list.append(row.element);
    return row;
  }

  /** @param {ReturnType<typeof makeRow>} row */
  drop(row) {
    this.rows = this.rows.filter((other) => other !== row);
    row.element.remove();
    this.announce();
  }

  announce() {
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /**
   * @param {string} topic
   * @param {Record<string, unknown>} usual
   */
  suggestionLine(topic, usual) {
    /** @param {string} key */
    const take = (key) => {
      const filled = this.filledRows();
      this.rows.filter((row) => !filled.includes(row)).forEach((row) => this.drop(row));
      const row = filled.find((one) => one.key.value === key) ?? this.add(key, usual[key]);
      row.value.focus();
      row.value.select();
      this.announce();
    };
    return h(
      "div",
      { class: "suggestions" },
      h("span", {}, topic),
      h(
        "div",
        {},
        Object.keys(usual).map((key) =>
          h("button", { type: "button", onclick: () => take(key) }, key),
        ),
      ),
    );
  }
}
