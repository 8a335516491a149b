// Brings live elements up to date in place, so that focus, selection and scrolling survive.

import { nodesOf } from "./dom.js";

/** @param {Node} node */
function keyOf(node) {
  return node instanceof HTMLElement ? node.dataset.key : undefined;
}

/** @param {Node} node */
function holdsAttention(node) {
  const selection = getSelection();
  return (
    node.contains(document.activeElement) ||
    (selection?.type === "Range" && node.contains(selection.anchorNode))
  );
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
}

/**
 * @param {Node | undefined} old
 * @param {Node} fresh
 * @returns {Node} `old` made to look like `fresh`, if they are of one kind.
 */
function merged(old, fresh) {
  if (old?.nodeName !== fresh.nodeName || keyOf(old) !== keyOf(fresh)) return fresh;
  if (old instanceof Element && fresh instanceof Element) {
    copyAttributes(old, fresh);
    patch(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
  return old;
}

/**
 * Children are paired by `data-key`, or else by position. Of handlers, only `onclick` is renewed.
 * @param {Element} parent
 * @param {import("./dom.js").Content} content
 */
export function patch(parent, content) {
  const present = [...parent.childNodes];
  const byKey = new Map(present.map((node, index) => [keyOf(node) ?? index, node]));
  const wanted = nodesOf(content).map((fresh, index) => {
    const key = keyOf(fresh) ?? index;
    const old = byKey.get(key);
    byKey.delete(key);
    return merged(old, fresh);
  });

  const kept = new Set(wanted);
  present.filter((node) => !kept.has(node)).forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    // Moving a node would blur it, so the others move around it.
    if (node === next || holdsAttention(node)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
