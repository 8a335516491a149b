// Who is logged in, and what that user's tags allow. The server decides; this only tidies the view.

/** @typedef {"management" | "policymaker" | "monitoring" | "administrator"} Tag */

/** @type {Api.Whoami} */
let user = { name: "", tags: [] };

/** @param {Api.Whoami} whoami */
export function setUser(whoami) {
  user = whoami;
}

export function userName() {
  return user.name;
}

/** @param {Tag} tag */
export function may(tag) {
  return tag === "management" || user.tags.includes(tag) || user.tags.includes("administrator");
}

/** @type {string[]} */
let vhosts = [];

/** @param {string[]} names */
export function setKnownVhosts(names) {
  vhosts = names;
}

/** The virtual hosts that the user may see, as of the last refresh. */
export function knownVhosts() {
  return vhosts;
}
