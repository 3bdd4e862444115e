// Which view is showing, and keeping its regions fresh. A region holds no field, so a refresh loses no typing.
//
// A region is an element with `data-src`, the address of its HTML. Its `data-watch` names stamps: values from live.py,
// such as a service's last change number. The region is fetched again when one of them changes.

import { watchingTheMouse } from "./clicks.js";
import { $, $$, on, paragraph, parse, patch } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { getHtml } from "./server.js";

const RETRY_MS = 2000;
const regions = new Map($$("[data-src]").map((element) => [element, {}]));
let latestStamps = {};
let retry;
let shownAddress;

export function go(url, { replace = false } = {}) {
  if (url !== location.pathname + location.search) history[replace ? "replaceState" : "pushState"](null, "", url);
  return show();
}

function withParams(changes) {
  const params = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value ? params.set(name, value) : params.delete(name);
  return location.pathname + (params.size ? `?${params}` : "");
}

function show() {
  keepingFocus(showView);
  dispatchEvent(new Event("navigated"));
  return refresh();
}

function showView() {
  const { pathname, search } = location;
  const params = new URLSearchParams(search);
  shownAddress = pathname + search;
  document.body.dataset.path = pathname;
  document.body.classList.toggle("reading", params.has("note"));
  // The chat is a view of its own only on a narrow screen. On a wide one it has the week beside it.
  for (const view of $$(".view")) view.hidden = view.dataset.path !== (pathname === "/chat" ? "/" : pathname);
  $("#chat").role = $("main").checkVisibility({ visibilityProperty: true }) ? null : "main";
  for (const field of $$(".view:not([hidden]) [data-param]")) {
    if (field !== document.activeElement) field.value = params.get(field.dataset.param) ?? "";
  }
  for (const tab of $$("[data-tab]")) {
    tab.ariaCurrent = tab.pathname === (pathname === "/trash" ? "/activity" : pathname) ? "page" : null;
    if (tab.pathname === pathname) tab.setAttribute("href", pathname + search); // Coming back finds the view as it was left.
  }
  showTitle();
}

export function showTitle() {
  const waiting = $("#waiting-count").textContent;
  document.title = `${waiting && `(${waiting}) `}${$("[data-tab][aria-current]").dataset.tab} · Dayloom`;
}

/** Draw each region whose address or data has changed. After a write, pass `everything` to draw them all. */
export function refresh({ everything = false, stamps = latestStamps } = {}) {
  latestStamps = stamps;
  for (const [element, state] of regions) {
    if (everything) state.key = null;
    if (element.closest(".view").hidden) {
      // A browser has few connections, and a frozen service must not keep them.
      if (state.request) state.key = null;
      state.request?.abort();
      state.request = null;
      continue;
    }
    if (document.hidden && state.shown) continue; // It is drawn when the tab comes to the front.
    const wanted = element.dataset.params?.split(" ");
    const params = [...new URLSearchParams(location.search)].filter(([name]) => wanted?.includes(name) ?? true);
    params.push(...new URLSearchParams(element.dataset.query)); // Scripts add parameters here that do not belong in the page's address.
    const url = `${element.dataset.src}?${new URLSearchParams(params)}`;
    const key = [url, ...(element.dataset.watch ?? "").split(" ").map((name) => stamps[name])].join(" ");
    // A running request for the same address may finish. Otherwise steady changes would abort every one.
    const waiting = state.request && state.key?.startsWith(`${url} `);
    state.overtaken = waiting && key !== state.key;
    if (key !== state.key && !waiting) state.loading = load(element, state, url, key);
  }
  return drawn();
}

/** Settles once no region is loading, since one load may be replaced by another. */
async function drawn() {
  for (let state; (state = [...regions.values()].find((each) => each.request)); ) await state.loading;
}

/** A region starts at its top again when one of the parameters in its `data-top-on` changes. */
function scrollToTopIfOther(element, before, url) {
  const [old, now] = [before ?? "", url].map((each) => new URL(each, location.origin).searchParams);
  if (!element.dataset.topOn?.split(" ").some((name) => old.get(name) !== now.get(name))) return;
  for (let each = element; each; each = each.parentElement) each.scrollTop = 0;
}

async function load(element, state, url, key) {
  state.request?.abort();
  const request = (state.request = new AbortController());
  state.key = key;
  element.ariaBusy = state.shown === url ? null : "true";
  const result = await getHtml(url, request.signal);
  if (request.signal.aborted) return;
  state.request = element.ariaBusy = null;
  const temporary = ["connection_error", "unauthorized"].includes(result.code);
  if (temporary) state.key = null;
  if (result.success) {
    watchingTheMouse(() => patch(element, parse(result.html)));
    scrollToTopIfOther(element, state.shown, url);
    state.shown = url;
  } else if (!temporary || state.shown !== url) {
    patch(element, { childNodes: [paragraph(result.error, "nothing")] });
    state.shown = null;
  }
  element.classList.toggle("stale", !result.success && state.shown === url);
  if (temporary) {
    clearTimeout(retry);
    retry = setTimeout(refresh, RETRY_MS);
  } else if (state.overtaken) {
    setTimeout(refresh);
  }
}

/** Back closes the dialog on top, or else ends a selection, as Escape does. The view stays. */
function closeInstead() {
  const dialog = $$("dialog[open]:not(#signed-out)").at(-1);
  if (!dialog && $("#picked").hidden) return false;
  history.pushState(null, "", shownAddress);
  if (!dialog) $("#picked").dispatchEvent(new Event("cancel"));
  else if (dialog.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
  return true;
}

export function startViews() {
  on("click", "a[href^='/']", (link, event) => {
    if (link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const drawing = go(link.pathname + link.search);
    if (link.dataset.scrollTo) drawing.then(() => document.getElementById(link.dataset.scrollTo).scrollIntoView());
  });
  on("click", "[data-drop]", (button) => {
    go(withParams(Object.fromEntries(button.dataset.drop.split(" ").map((name) => [name, ""]))));
  });
  let typing;
  const filter = (field) => {
    clearTimeout(typing);
    if (field.checkVisibility()) go(withParams({ [field.dataset.param]: field.value, show: "" }), { replace: true });
  };
  on("input", "[data-param]", (field) => {
    clearTimeout(typing);
    typing = setTimeout(filter, 100, field);
  });
  on("keydown", "[data-param]", (field, event) => {
    if (event.key === "Escape" && !event.isComposing) filter(Object.assign(field, { value: "" }));
  });
  document.addEventListener("visibilitychange", () => refresh());
  addEventListener("popstate", () => {
    if (closeInstead()) return;
    document.activeElement.closest("[data-param]")?.blur();
    show();
  });
  show();
}
