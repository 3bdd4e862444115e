// The calendar's view: where it starts, a click on an empty hour, going to a date, and what this browser remembers of it.

import { $, $$, on, paragraph, parse, patch } from "./dom.js";
import { startDragKeys } from "./drag_keys.js";
import { startDragPointer } from "./drag_pointer.js";
import { openEditor } from "./editor.js";
import { keepingFocus } from "./focus.js";
import { getHtml } from "./server.js";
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

const hiddenQuery = () => new URLSearchParams({ hidden: localStorage.getItem(HIDDEN) ?? "" });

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
