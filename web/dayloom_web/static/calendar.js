// The calendar's view: where it starts, a click on an empty hour, going to a date, and what this browser remembers of it.

import { $, $$, on, paragraph, parse, patch } from "./dom.js";
import { startDragKeys } from "./drag_keys.js";
import { startDragPointer } from "./drag_pointer.js";
import { DAY, dayOf, dayText, readTime } from "./drag_spans.js";
import { openEditor } from "./editor.js";
import { keepingFocus } from "./focus.js";
import { getHtml } from "./server.js";
import { toast } from "./toasts.js";
import { refresh } from "./views.js";

const SLOTS = 48;
const HIDDEN = "hidden-calendars"; // In localStorage: one name on each line.
let hours;
let monthRequest;

/** Scroll only when the hours are first drawn, or come back after a month, so that they keep their place between weeks. */
function scrollToTheDay() {
  if (hours === $("#hours") || !(hours = $("#hours"))) return;
  const minuteOf = (element) => Number(element.style.getPropertyValue("--top"));
  const perMinute = hours.scrollHeight / (24 * 60);
  // What runs on from the night before starts at 0, and is no reason to show the small hours.
  const morning = Math.min(8 * 60, ...$$(".working, .event", hours).map(minuteOf).filter(Boolean)) - 15;
  const now = $("#now") ? minuteOf($("#now")) : 0;
  hours.scrollTop = Math.max(morning * perMinute, (now + 90) * perMinute - hours.clientHeight);
}

const hiddenNames = () => localStorage.getItem(HIDDEN)?.split("\n") ?? [];
const hiddenQuery = () => new URLSearchParams({ hidden: hiddenNames().join("\n") });

function setQueries() {
  const open = $("#tray").hidden ? "" : "on";
  $(".week").dataset.query = `${hiddenQuery()}&tray=${open}`;
  $("#tray-tasks").dataset.query = new URLSearchParams({ open, words: $("#tray-words").value });
}

function redraw() {
  setQueries();
  return refresh();
}

function hide(names) {
  localStorage.setItem(HIDDEN, names.join("\n"));
  redraw();
}

/** The new name is remembered, since another calendar may take the old one. */
function followRenames() {
  const renamed = new Map(JSON.parse($("#hidden-calendars")?.dataset.renamed ?? "[]"));
  if (hiddenNames().some((name) => renamed.has(name))) hide(hiddenNames().map((name) => renamed.get(name) ?? name));
}

/** A save whose event is not in sight goes to an address that names its calendar. See `revealing` in events.py. */
function showNamedCalendar() {
  const name = new URLSearchParams(location.hash.slice(1)).get("calendar");
  if (!name) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (!hiddenNames().includes(name)) return;
  hide(hiddenNames().filter((each) => each !== name));
  toast({ success: true, message: `The calendar "${name}" was hidden, and now shows again.` });
}

/** An event that ends at midnight, or only runs through a night, does not take the day on which it ends as a whole day. */
function fitLastDay({ form, checked }) {
  const { start_day, start_clock, end_day, end_clock } = form.elements;
  const [start, end] = [`${start_day.value}T${start_clock.value}`, `${end_day.value}T${end_clock.value}`].map(readTime);
  const spillsOver = dayOf(end) > dayOf(start) && (end === dayOf(end) || end - start < DAY);
  const days = checked ? -spillsOver : Number("spilledOver" in form.dataset);
  form.toggleAttribute("data-spilled-over", days < 0);
  if (days && !Number.isNaN(end)) end_day.value = dayText(end + days * DAY);
}

async function toggleTray() {
  const tray = $("#tray");
  keepingFocus(() => (tray.hidden = !tray.hidden));
  if (tray.hidden) $(".week [data-toggle-tray]")?.focus();
  const focused = document.activeElement;
  await redraw();
  if (!tray.hidden && focused === document.activeElement) $(".to-book")?.focus();
}

/** Draw the month of a typed date. Gives that date's link, or null if it was not understood or a later one was typed. */
async function showMonth(date) {
  monthRequest?.abort();
  const { signal } = (monthRequest = new AbortController());
  const params = new URLSearchParams(location.search);
  if (date.trim()) params.set("date", date);
  const result = await getHtml(`/page/dates/picker?${params}`, signal);
  if (signal.aborted || !$("#jump").open) return null;
  patch($("#picker"), result.success ? parse(result.html) : { childNodes: [paragraph(result.error)] });
  return $("#picker .chosen");
}

function startJump() {
  const field = $("#jump input");
  on("click", "#jump-button", () => {
    field.value = "";
    $("#jump").showModal();
    showMonth("");
  });
  on("input", "#jump input", () => showMonth(field.value));
  on("click", "[data-month]", (button) => showMonth(button.dataset.month));
  on("submit", "#jump form", async (_, event) => {
    event.preventDefault();
    (await showMonth(field.value))?.click();
  });
}

export function startCalendar() {
  setQueries();
  new MutationObserver(scrollToTheDay).observe($(".week"), { childList: true });
  new MutationObserver(followRenames).observe($(".week"), { childList: true, subtree: true, attributeFilter: ["data-renamed"] });
  addEventListener("navigated", showNamedCalendar);
  on("input", ".event-form [name=all_day]", fitLastDay);
  on("click", "[data-slots]", (day, event) => {
    if (event.target.closest(".event")) return;
    const { top, height } = day.getBoundingClientRect();
    openEditor(`${day.dataset.slots}&slot=${Math.floor(((event.clientY - top) / height) * SLOTS)}`);
  });
  on("click", "#calendars-button", () => openEditor(`/page/calendar/calendars?${hiddenQuery()}`));
  on("input", "[data-calendar]", () => hide($$("[data-calendar]:not(:checked)").map((box) => box.dataset.calendar)));
  on("click", "#show-calendars", () => hide([]));
  addEventListener("storage", ({ key }) => key === HIDDEN && redraw());
  on("click", "[data-toggle-tray]", toggleTray);
  on("input", "#tray-words", redraw);
  startJump();
  startDragPointer();
  startDragKeys();
}
