import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { may } from "../core/session.js";

/**
 * @param {string} text
 * @param {string[]} parts
 */
export function link(text, ...parts) {
  return h("a", { href: href(...parts) }, text);
}

/** How the API and the console's addresses spell the exchange whose name is empty. */
export const defaultExchange = "amq.default";

/** @param {string} name */
export function exchangeTitle(name) {
  return name === "" || name === defaultExchange ? "(AMQP default)" : name;
}

/** @param {Api.Named} queue */
export function queueLink({ vhost, name }) {
  return link(name, "queues", vhost, name);
}

/** @param {Api.Named} exchange */
export function exchangeLink({ vhost, name }) {
  return link(exchangeTitle(name), "exchanges", vhost, name || defaultExchange);
}

/** @param {string | undefined} name */
export function nodeLink(name) {
  return name && h("span", { class: "node" }, may("monitoring") ? link(name, "nodes", name) : name);
}

/**
 * @param {string} vhost
 * @param {string | null | undefined} name
 * @param {boolean} isOperators
 */
export function policyLink(vhost, name, isOperators = false) {
  if (!name || !may(isOperators ? "administrator" : "policymaker")) return name;
  return link(name, isOperators ? "operator-policies" : "policies", vhost, name);
}
