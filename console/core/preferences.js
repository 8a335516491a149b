// What the operator has chosen, kept by the browser.

const defaults = { theme: "system", vhost: "", refreshSeconds: "2", chartSeconds: "60" };

/** @typedef {keyof typeof defaults} Preference */

/** Each change is an event with the preference's name. */
export const preferenceChanges = new EventTarget();

// A copy, so that a choice in another tab does not change a page under its reader.
const chosen = { ...defaults };
for (const name of /** @type {Preference[]} */ (Object.keys(defaults))) {
  chosen[name] = localStorage.getItem(`warren.${name}`) ?? defaults[name];
}

/** @param {Preference} name */
export function preference(name) {
  return chosen[name];
}

/**
 * @param {Preference} name
 * @param {string} value
 */
export function setPreference(name, value) {
  chosen[name] = value;
  localStorage.setItem(`warren.${name}`, value);
  preferenceChanges.dispatchEvent(new Event(name));
}
