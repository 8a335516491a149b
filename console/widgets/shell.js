// What surrounds every page: the navigation, and the choices that apply to all of them.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import { patch } from "../core/patch.js";
import { preference, setPreference } from "../core/preferences.js";
import { currentAddress, href } from "../core/router.js";
import { knownVhosts, may, setKnownVhosts, userName } from "../core/session.js";
import { sections } from "../sections.js";
import { labelled, options } from "./fields.js";
import { icon } from "./icons.js";

const vhostRefreshSeconds = 30;

export function brand() {
  return h("div", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "" }), "Warren");
}

function navigationLinks() {
  const allowed = sections.filter(({ tag }) => may(tag));
  const current = currentAddress().section;
  return [...new Set(allowed.map(({ group }) => group))].map((group) =>
    h(
      "div",
      { role: "group", "aria-label": group },
      h("span", { "aria-hidden": "true" }, group),
      allowed
        .filter((section) => section.group === group)
        .map(({ path, label, icon: name }) =>
          h(
            "a",
            { href: href(path), "aria-current": path === current && "page" },
            icon(name),
            label,
          ),
        ),
    ),
  );
}

/**
 * @param {string} label
 * @param {import("../core/preferences.js").Preference} name
 * @param {HTMLOptionElement[]} choices
 */
function chooser(label, name, choices) {
  const select = h("select", {}, choices);
  select.value = preference(name);
  select.onchange = () => setPreference(name, select.value);
  return labelled(label, select);
}

/** @param {AbortSignal} lifetime */
function vhostChooser(lifetime) {
  const { element, input } = chooser("Virtual host", "vhost", []);
  const show = () => {
    const names = knownVhosts();
    if (preference("vhost") && !names.includes(preference("vhost"))) setPreference("vhost", "");
    patch(input, [h("option", { value: "" }, "All"), options(names)]);
    input.value = preference("vhost");
  };
  /** @type {Feed<Api.Vhost[]>} */
  const feed = new Feed(
    lifetime,
    (signal) => get(["vhosts"], signal, { columns: "name" }),
    vhostRefreshSeconds,
  );
  feed.onData((vhosts) => {
    setKnownVhosts(vhosts.map(({ name }) => name));
    show();
  });
  show();
  return element;
}

/**
 * @param {AbortSignal} lifetime
 * @param {HTMLElement} main
 * @param {() => void} logOut
 */
export function shell(lifetime, main, logOut) {
  const navigation = h("nav", { "aria-label": "Sections" });
  const menu = h("button", { class: "menu quiet", "aria-label": "Menu" }, icon("menu"));
  menu.onclick = () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true"));
  const follow = () => {
    menu.ariaExpanded = "false";
    patch(navigation, navigationLinks());
  };
  addEventListener("hashchange", follow, { signal: lifetime });
  follow();

  const refreshes = { 2: "Every 2 s", 5: "Every 5 s", 30: "Every 30 s", 0: "Paused" };
  const themes = { system: "System", light: "Light", dark: "Dark" };
  return h(
    "div",
    { class: "shell" },
    h(
      "button",
      { class: "skip primary", onclick: () => main.querySelector("h1")?.focus() },
      "Skip to the page",
    ),
    h("aside", {}, brand(), menu, navigation),
    h(
      "header",
      { class: "topbar" },
      vhostChooser(lifetime),
      chooser("Refresh", "refreshSeconds", options(refreshes)).element,
      chooser("Theme", "theme", options(themes)).element,
      h("span", { class: "account" }, icon("users"), userName()),
      h("button", { class: "small", onclick: logOut }, "Log out"),
    ),
    main,
  );
}
