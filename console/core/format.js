const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const unknown = "–";

/** @typedef {number | null | undefined} Figure Missing where a node did not answer. */

/** @param {Figure} value */
export function count(value) {
  return typeof value === "number" ? whole.format(value) : unknown;
}

/** @param {number} value */
export function compact(value) {
  return short.format(value);
}

/** @param {Figure} perSecond */
export function rate(perSecond) {
  if (typeof perSecond !== "number") return unknown;
  return `${(perSecond < 100 ? tenths : whole).format(perSecond)}/s`;
}

/** @param {Figure} value */
export function bytes(value) {
  if (typeof value !== "number") return unknown;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${tenths.format(value / 1024 ** power)} ${units[power]}`;
}

/** @param {Figure} bytesPerSecond */
export function bandwidth(bytesPerSecond) {
  return `${bytes(bytesPerSecond ?? 0)}/s`;
}

/** @param {Figure} ms */
export function duration(ms) {
  if (typeof ms !== "number") return unknown;
  if (ms < 1000) return `${whole.format(ms)} ms`;
  if (ms < 60000) return `${tenths.format(ms / 1000)} s`;
  const minutes = Math.floor(ms / 60000);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes} min`;
  return hours < 24
    ? `${hours} h ${minutes % 60} min`
    : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** @param {number} epochMs */
export function timeOfDay(epochMs) {
  return new Date(epochMs).toLocaleTimeString("en-GB");
}

/** @param {number} epochMs */
export function moment(epochMs) {
  return new Date(epochMs).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * Turns an identifier such as "failing_over" into words.
 * @param {string} identifier
 */
export function words(identifier) {
  return identifier.charAt(0).toUpperCase() + identifier.slice(1).replaceAll("_", " ");
}
