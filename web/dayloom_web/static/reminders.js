// Reminders and other messages at the top of the page. Each stays until it is dismissed, in any tab, or is of no more use.

import { watchingTheMouse } from "./clicks.js";
import { $, $$, on, patch } from "./dom.js";
import { openEditor } from "./editor.js";

const KEY = "dismissed";
const MOST_REMEMBERED = 2000;
const MOST_ROWS = 5;
const MOST_LINES = 10;
const area = $(".notices");
const narrow = matchMedia("(width <= 900px)");
let notices = [];

const dismissed = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

function rowOf({ keys, text, occasion, done_path, isReminder }) {
  const row = $("#reminder").content.firstElementChild.cloneNode(true);
  row.classList.toggle("reminder", isReminder);
  $("span", row).textContent = text;
  const [done, snooze, dismiss] = $$("button", row);
  dismiss.dataset.dismissNotice = JSON.stringify(keys);
  const id = occasion?.split("-")[1];
  done.dataset.post = done_path;
  done.dataset.values = snooze.dataset.values = JSON.stringify({ occasion, id, status: "completed" });
  if (!id) [done, snooze].forEach((button) => button.remove());
  return row;
}

/** The reminders that get no row of their own share one. */
function together(rest) {
  const lines = rest.map((each) => each.text);
  if (lines.length > MOST_LINES + 1) lines.splice(MOST_LINES, Infinity, `and ${lines.length - MOST_LINES} more`);
  return { keys: rest.map((each) => each.key), text: lines.join("\n"), isReminder: true };
}

export function showNotices(latest = notices) {
  notices = latest;
  const gone = new Set(dismissed());
  const rows = notices.filter(({ key }) => !gone.has(key)).map((each) => ({ ...each, keys: [each.key], isReminder: "occasion" in each }));
  const rest = rows.filter((each) => each.isReminder).slice(MOST_ROWS); // Reminders come before the other messages.
  if (rest.length > 1) rows.splice(MOST_ROWS, rest.length, together(rest));
  watchingTheMouse(() => patch($("#reminders"), { childNodes: rows.map(rowOf) }));
}

/** On a narrow screen a form covers the top of the page, so the notices move into it. A reminder's own form needs none. */
function keepInSight() {
  const form = narrow.matches && $("#editor[open]:not(:has([action$='/snooze']))");
  if (form && area.parentElement !== form) form.prepend(area);
  if (!form && area.parentElement !== document.body) $("main").before(area);
}

/** A notification's link only opens the record. It leaves the address, so that a reload does not open it again. */
function openLinked() {
  const occasion = new URLSearchParams(location.search).get("reminder");
  if (!occasion) return;
  history.replaceState(null, "", location.pathname);
  openEditor(`/page/reminders/record?${new URLSearchParams({ occasion })}`);
}

export function startNotices() {
  new MutationObserver(keepInSight).observe($("#editor"), { attributeFilter: ["open"], childList: true });
  narrow.addEventListener("change", keepInSight);
  addEventListener("storage", ({ key }) => key === KEY && showNotices());
  openLinked();
  on("click", "[data-dismiss-notice]", (button) => {
    const keys = JSON.parse(button.dataset.dismissNotice);
    localStorage.setItem(KEY, JSON.stringify([...dismissed().slice(-MOST_REMEMBERED), ...keys]));
    showNotices();
  });
}
