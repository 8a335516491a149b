import { ApiError, changes, get, hasLogin, logOut } from "./core/api.js";
import { h } from "./core/dom.js";
import { preference, preferenceChanges } from "./core/preferences.js";
import { currentAddress } from "./core/router.js";
import { may, setKnownVhosts, setUser } from "./core/session.js";
import { loginPage } from "./pages/login.js";
import { sections } from "./sections.js";
import { emptyState, pageHeader } from "./widgets/layout.js";
import { shell } from "./widgets/shell.js";

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
let loginLifetime = new AbortController();
let pageLifetime = new AbortController();

function closePage() {
  pageLifetime.abort();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/** @param {AbortSignal} lifetime */
function pageAtAddress(lifetime) {
  const { section: path, names } = currentAddress();
  const section = sections.find((one) => one.path === path);
  const page = section?.pages[names.length];
  if (!page) return [pageHeader("No such page"), emptyState("This address leads nowhere")];
  if (may(section.tag)) return page(lifetime, ...names);
  return [
    pageHeader(section.label),
    emptyState("Not allowed", `This page needs the ${section.tag} tag.`),
  ];
}

/** @param {HTMLElement} main */
function openPage(main) {
  closePage();
  pageLifetime = new AbortController();
  main.replaceChildren(h("div", { class: "stack" }, pageAtAddress(pageLifetime.signal)));
  document.title = `${main.querySelector("h1")?.textContent} · Warren`;
}

/** @param {string} [complaint] */
function showLogin(complaint) {
  closePage();
  loginLifetime.abort();
  document.title = "Log in · Warren";
  app.replaceChildren(loginPage(showConsole, complaint));
  app.querySelector("input")?.focus();
}

async function showConsole() {
  /** @type {[Api.Whoami, Api.Vhost[]]} */
  const [whoami, vhosts] = await Promise.all([
    get(["whoami"]),
    get(["vhosts"], undefined, { columns: "name" }),
  ]);
  setUser(whoami);
  setKnownVhosts(vhosts.map(({ name }) => name));

  loginLifetime = new AbortController();
  const { signal } = loginLifetime;
  const main = h("main");
  app.replaceChildren(
    shell(signal, main, () => {
      logOut();
      showLogin();
    }),
  );
  const follow = () => {
    openPage(main);
    scrollTo(0, 0);
    main.querySelector("h1")?.focus();
  };
  addEventListener("hashchange", follow, { signal });
  preferenceChanges.addEventListener("vhost", () => openPage(main), { signal });
  openPage(main);
}

/** @param {KeyboardEvent} event */
function focusFilterOnSlash(event) {
  const isTyping =
    event.target instanceof Element && event.target.matches("input, textarea, select");
  const filter = document.getElementById("filter");
  if (event.key !== "/" || isTyping || !filter) return;
  event.preventDefault();
  filter.focus();
}

function applyTheme() {
  document.documentElement.dataset.theme = preference("theme");
}

/** @param {unknown} error */
function explainFailedStart(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status !== 401) showLogin(error.message);
}

applyTheme();
preferenceChanges.addEventListener("theme", applyTheme);
addEventListener("keydown", focusFilterOnSlash);
changes.addEventListener("logout", () => showLogin("Your login has ended."));
if (hasLogin()) showConsole().catch(explainFailedStart);
else showLogin();
