// Calls to the HTTP API. The login is a token that only this tab holds and sends: with no cookie,
// another site's page has nothing to borrow.

import { Problem } from "./problem.js";

const tokenKey = "warren.token";
const readPatienceMs = 20000;

/** Fires "change" after each change that succeeded, and "logout" when the login ends. */
export const changes = new EventTarget();

/** @type {WeakMap<object, string | null>} For each result of `get`, the nodes missing from it. */
export const silentNodes = new WeakMap();

export class ApiError extends Problem {
  /**
   * @param {number} status Zero if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | boolean>} Query */

/**
 * @param {string[]} path
 * @param {Query} query
 */
function urlOf(path, query) {
  // A browser resolves these even when they are escaped, and would reach another object.
  if (path.some((part) => part === "." || part === "..")) {
    throw new ApiError(400, 'A browser cannot ask for the name "." or "..". Use rabbitmqctl.');
  }
  const words = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join("="));
  return `api/${path.map(encodeURIComponent).join("/")}${words.length > 0 ? "?" : ""}${words.join("&")}`;
}

/** @param {Response} response */
async function errorOf(response) {
  const { status } = response;
  const { reason } = await response.json().catch(() => ({}));
  const text = String(reason ?? `The answer was HTTP ${status}`).trim();
  const sentence = text.endsWith(".") ? text : `${text}.`;
  return new ApiError(
    status,
    status === 503 ? `The node cannot answer now: ${sentence}` : sentence,
  );
}

/**
 * @param {string} method
 * @param {string[]} path
 * @param {{query?: Query, body?: string, signal?: AbortSignal}} parts
 * @returns {Promise<{text: string, headers: Headers}>}
 */
export async function send(method, path, { query = {}, body, signal } = {}) {
  const url = urlOf(path, query);
  const token = sessionStorage.getItem(tokenKey);
  const headers = new Headers(body === undefined ? {} : { "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  /** @returns {never} */
  const unreachable = () => {
    throw new ApiError(0, `The node at ${location.host} cannot be reached.`);
  };
  const response = await fetch(url, { method, headers, body, signal }).catch(unreachable);
  if (response.ok)
    return { text: await response.text().catch(unreachable), headers: response.headers };
  const error = await errorOf(response);
  if (error.status === 401 && token) await checkLogin(path);
  throw error;
}

/**
 * A 401 means either "not allowed" or "not logged in". Only the second can come from whoami.
 * @param {string[]} refused
 */
async function checkLogin(refused) {
  if (refused[0] === "whoami") forgetLogin();
  else await send("GET", ["whoami"]).catch(() => undefined);
}

function forgetLogin() {
  if (!hasLogin()) return;
  sessionStorage.removeItem(tokenKey);
  changes.dispatchEvent(new Event("logout"));
}

export function hasLogin() {
  return sessionStorage.getItem(tokenKey) !== null;
}

/**
 * @param {string} username
 * @param {string} password
 */
export async function logIn(username, password) {
  const answer = await send("POST", ["login"], { body: JSON.stringify({ username, password }) });
  sessionStorage.setItem(tokenKey, JSON.parse(answer.text).token);
}

export function logOut() {
  // The tab forgets the token at once, whether or not the node can be told.
  send("DELETE", ["login"]).catch(() => undefined);
  sessionStorage.removeItem(tokenKey);
}

/**
 * @param {string[]} path
 * @param {AbortSignal} [signal]
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export async function get(path, signal, query) {
  const patience = new AbortController();
  signal?.addEventListener("abort", () => patience.abort());
  const timer = setTimeout(() => patience.abort(), readPatienceMs);
  try {
    const { text, headers } = await send("GET", path, { query, signal: patience.signal });
    const answer = JSON.parse(text);
    silentNodes.set(answer, headers.get("Warren-Silent-Nodes"));
    return answer;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ApiError(0, `The answer from ${location.host} is not JSON. Is a proxy in the way?`);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {"PUT" | "POST" | "DELETE"} method
 * @param {string[]} path
 * @param {object | string} [document] A string is JSON already.
 * @returns {Promise<any>}
 */
export async function change(method, path, document) {
  const body = typeof document === "object" ? JSON.stringify(document) : document;
  const { text } = await send(method, path, { body });
  changes.dispatchEvent(new Event("change"));
  return text && JSON.parse(text);
}

/**
 * Unlike PUT alone, it does not overwrite what is there.
 * @param {string[]} path
 * @param {object} document
 */
export async function create(path, document) {
  try {
    await get(path);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return change("PUT", path, document);
    throw error;
  }
  throw new Problem(`${path.at(-1)} exists already.`);
}
