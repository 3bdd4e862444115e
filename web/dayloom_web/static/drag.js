// What is being carried, by pointer or by keys, and dropping it. A drop only fills in a form of the editor.
// So it has the editor's version check, questions and retries, and nothing here writes.

import { $ } from "./dom.js";
import { clearPreview, drawPreview } from "./drag_grid.js";
import { MINUTE, isSame, readTime, spanWords, timeText } from "./drag_spans.js";
import { openEditor } from "./editor.js";
import { refresh } from "./views.js";

const STATUS_MS = 4000;
let shown = {}; // The preview's span and marks.
let statusTimer;

/** A copy of what an event, a task or, with no element, a new event is now. A redraw cannot change it. */
export function pickUp(element) {
  const fresh = $("#place-new").dataset;
  const { drag = fresh.form, start = fresh.start, end, minutes = 60, allDay, record } = element?.dataset ?? {};
  const first = readTime(start);
  return {
    form: drag,
    record,
    title: element ? $("b", element).textContent : "New event",
    color: element?.style.getPropertyValue("--color"),
    span: { start: first, end: end ? readTime(end) : first + minutes * MINUTE, allDay: allDay !== undefined },
  };
}

/** Shown over the grid, where no finger hides it, and read out by a screen reader. */
function say(text) {
  clearTimeout(statusTimer);
  if ($("#drag-status").textContent !== text) $("#drag-status").textContent = text;
}

/** Cheap to repeat: it draws only if the span is another, or a redraw has taken the marks away. */
export function preview(carried, span, hint = "") {
  say(span ? spanWords(span) + hint : "Let go to cancel");
  if (!span) clearPreview();
  else if (!isSame(span, shown.span) || !shown.marks.some((each) => each.isConnected)) {
    shown = { span, marks: drawPreview(span, carried) };
  }
  return shown.marks;
}

export function cancel(why = "Nothing was changed.") {
  clearPreview();
  say(why);
  statusTimer = setTimeout(say, STATUS_MS, "");
}

/** Open the form for a span. After a drop it may ask to be sent at once, and then shows only if slow or refused. */
export async function openForm({ form }, { start, end, allDay }, { dropped = false } = {}) {
  const url = new URL(form, location.origin);
  const values = { start: timeText(start), end: timeText(end), all_day: allDay ? "on" : "", dropped: dropped ? "on" : "" };
  for (const [name, value] of Object.entries(values)) url.searchParams.set(name, value);
  await openEditor(url.pathname + url.search);
  $("#editor[open] [data-at-once]")?.requestSubmit();
}

export async function drop(carried, span) {
  if (!span || (carried.record && isSame(span, carried.span))) return cancel();
  say("");
  document.body.classList.add("dropping"); // A click elsewhere would stop the form from coming.
  await openForm(carried, span, { dropped: true });
  document.body.classList.remove("dropping");
  // The preview stays until the grid shows the outcome, so that the event does not jump back meanwhile.
  const { marks } = shown;
  if ($("#editor").open) await new Promise((closed) => $("#editor").addEventListener("close", closed, { once: true }));
  await refresh();
  if (marks === shown.marks) clearPreview();
}
