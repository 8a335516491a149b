// The only way in which the console makes elements. A string is always text, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Content */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Attribute */

/**
 * What is left out becomes an empty text, so that its siblings keep their places for `patch`.
 * @param {Content[]} content
 * @returns {Node[]}
 */
export function nodesOf(...content) {
  return content
    .flat(2)
    .map((leaf) =>
      leaf instanceof Node ? leaf : new Text(leaf === false ? "" : String(leaf ?? "")),
    );
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} attributes A function is a handler, such as `onclick`.
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Object.assign(element, { [name]: value });
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodesOf(...content));
  return element;
}

let idsMade = 0;

export function uniqueId() {
  return `id-${++idsMade}`;
}
