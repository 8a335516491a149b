// Addresses after the "#", in RabbitMQ's shape: #/queues/%2F/orders?name=filter

/** @param {string[]} parts */
export function href(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

/** @param {string[]} parts */
export function navigate(...parts) {
  location.hash = href(...parts);
}

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // A stray "%" stands for itself.
  }
}

export function currentAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, ...names] = path.replace(/\/$/, "").split("/").map(decoded);
  return { section, names, query: new URLSearchParams(query.join("?")) };
}

/**
 * Records a page's state in its address, without opening the page again.
 * @param {Record<string, string>} state Empty values are left out.
 */
export function replaceQuery(state) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value)).toString();
  history.replaceState(null, "", (location.hash.split("?")[0] || "#/") + (query && `?${query}`));
}
