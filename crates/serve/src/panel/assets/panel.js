// Shows the page that the address names, and keeps it current. All markup comes from the server's templates.

import { act } from "./actions.js";
import { onKey } from "./keys.js";

const POLL_MILLISECONDS = 1000;
const page = document.getElementById("page");
let shown = { address: null, markup: null };
let version = null;
let loads = 0;
// A load that is overtaken hands its force on to the later one.
let isForced = false;

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null || location.hash.startsWith("#/")) return;
  // Unlike a cookie, this is not shared with other ports.
  localStorage.setItem("token", token);
  history.replaceState(null, "", "#/overview");
}

export function request(path, options = {}) {
  const token = (localStorage.getItem("token") ?? "").replace(/[^!-~]/g, "");
  return fetch(path, { ...options, headers: { authorization: `Bearer ${token}` } });
}

export function causeOf(body) {
  return Array.isArray(body.detail) ? `${body.field}: ${body.detail[0].msg}` : body.detail;
}

function address() {
  const [name, query = ""] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return `${encodeURIComponent(name || "overview")}?${query}`;
}

function isBeingEdited() {
  const isChanged = (field) => field.type !== "hidden" && field.value !== field.defaultValue;
  return [...page.querySelectorAll("input, textarea")].some(isChanged) || document.activeElement.matches("select");
}

function showFailure(cause) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: cause });
  const link = Object.assign(document.createElement("a"), { href: "#/overview", textContent: "Go to the overview" });
  page.replaceChildren(notice, link);
}

function draw(markup, isNew) {
  const folds = isNew ? [] : [...page.querySelectorAll("details[id]")].map((fold) => [fold.id, fold.open]);
  // Without the cursor in their field, the next letters would be taken for shortcuts.
  const field = isNew || isForced ? null : document.activeElement.closest("input[name], textarea[name]");
  const peers = field ? `[name="${CSS.escape(field.name)}"]` : "[data-row]";
  const place = isNew ? -1 : [...page.querySelectorAll(peers)].indexOf(document.activeElement);
  const selection = field?.selectionStart == null ? null : [field.selectionStart, field.selectionEnd];
  const kept = isNew ? null : page.querySelector("[data-keep]");
  page.innerHTML = markup;
  if (kept) page.querySelector("[data-keep]")?.replaceWith(kept);
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  const focused = page.querySelectorAll(peers)[place];
  focused?.focus({ preventScroll: true });
  if (selection) focused?.setSelectionRange(...selection);
  const heading = page.querySelector("[data-tab]");
  for (const tab of document.querySelectorAll("nav [data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === heading?.dataset.tab ? "page" : null;
  }
  document.title = `${heading?.firstChild.textContent ?? "Panel"} · assize`;
  if (!isNew) return;
  page.focus({ preventScroll: true });
  const target = page.querySelector(".target");
  if (target) target.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
}

// Returns whether the page is now current. What the person is typing stays, unless `force` is set.
export async function load({ force = false } = {}) {
  const [wanted, turn] = [address(), ++loads];
  const isNew = wanted !== shown.address;
  isForced ||= force;
  page.ariaBusy = isNew || null;
  const response = await request(`/panel/pages/${wanted}`);
  const markup = await response.text();
  if (turn === loads) page.ariaBusy = null;
  if (turn !== loads || (!isNew && !isForced && isBeingEdited())) return false;
  if (response.status === 401) page.replaceChildren(document.getElementById("locked").content.cloneNode(true));
  else if (!response.ok) showFailure(causeOf(JSON.parse(markup)));
  else if (isNew || isForced || markup !== shown.markup) draw(markup, isNew);
  isForced = false;
  shown = { address: wanted, markup };
  page.dataset.address = wanted;
  return true;
}

function setOffline(isOffline) {
  document.body.classList.toggle("offline", isOffline);
  document.getElementById("offline").hidden = !isOffline;
}

async function poll() {
  try {
    const response = await request("/panel/state");
    const state = response.ok ? await response.json() : { version: response.status, badges: {} };
    for (const tab of document.querySelectorAll("nav [data-tab]")) {
      tab.lastChild.textContent = state.badges[tab.dataset.tab] || "";
    }
    const isBehind = state.version !== version || page.querySelector("[data-unfinished]");
    if (isBehind && (await load())) version = state.version;
    setOffline(false);
  } catch {
    setOffline(true);
  }
  setTimeout(poll, document.hidden ? 10 * POLL_MILLISECONDS : POLL_MILLISECONDS);
}

// Filters that the form has no field for stay in force.
function go(form) {
  const query = new URLSearchParams(address().split(/\?(.*)/s)[1]);
  query.delete("at");
  for (const [name, value] of new FormData(form)) {
    if (value.trim()) query.set(name, value);
    else query.delete(name);
  }
  location.hash = `#/${form.dataset.go}?${query}`;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.go) go(form);
  else if (form.dataset.post) act(form, event.submitter);
  else {
    localStorage.setItem("token", new FormData(form).get("token").trim());
    load({ force: true });
  }
});
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-go] select")) go(target.form);
});
document.addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  takeToken();
  load({ force: true }).catch(() => setOffline(true));
});
document.getElementById("show-keys").addEventListener("click", () => document.getElementById("keys").showModal());
document.getElementById("theme").addEventListener("click", () => {
  const isDark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem("theme", isDark ? "light" : "dark");
  document.documentElement.dataset.theme = localStorage.getItem("theme");
});

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
takeToken();
load().finally(poll);
