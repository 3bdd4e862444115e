// A drag, from picking something up to the one request that saves it.
//
// drag_pointer.js and drag_keys.js turn input into the steps below: `pickUp`, `preview`, and then `drop` or `cancel`.
// They find places with drag_grid.js, and turn places into spans of time with drag_spans.js.
// `drop` fills in the form of templates/calendar/drop.html. The editor posts it to calendar/drop.py like any other
// form, so a refusal or a lost answer leaves it open for another try.

import { $ } from "./dom.js";
import { clearPreview, drawPreview, isMonth } from "./drag_grid.js";
import { MINUTE, dateWords, dayOf, dayText, isBar, isSame, lastDay, readTime, spanWords, timeText } from "./drag_spans.js";
import { openEditor, showForm } from "./editor.js";
import { refresh } from "./views.js";

const STATUS_MS = 4000;
let shown = {}; // The preview's span and marks.
let statusTimer;

/**
 * Copy what a drag needs from an event or a task, since a redraw may replace its element. No element means a new event.
 * The result is called `carried` elsewhere. Its `values` are the `data-drag` of event.html or tray.html.
 */
export function pickUp(element) {
  const fresh = $("#place-new").dataset;
  const { drag = fresh.values, start = fresh.start, end, minutes = 60, allDay, record } = element?.dataset ?? {};
  const first = readTime(start);
  return {
    values: JSON.parse(drag),
    record,
    title: element ? $("b", element).textContent : "New event",
    color: element?.style.getPropertyValue("--color"),
    span: { start: first, end: end ? readTime(end) : first + minutes * MINUTE, allDay: allDay !== undefined },
  };
}

/** The status lies over the grid, where no finger hides it, and a screen reader reads it out. */
function say(text) {
  clearTimeout(statusTimer);
  if ($("#drag-status").textContent !== text) $("#drag-status").textContent = text;
}

/** A task that is put on a day, and not on an hour, gets that day's first free time from the server. */
const takesAnyTime = ({ values }, span) => values.task && !isBar(span) && (span.onlyDay || isMonth());

/** This is called on every frame, so it draws only if the span has changed or a redraw has removed the marks. */
export function preview(carried, span, hint = "") {
  const anyTime = span && takesAnyTime(carried, span);
  say(span ? (anyTime ? `${dateWords(span.start)}, first free time` : spanWords(span)) + hint : "Let go to cancel");
  if (!span) clearPreview();
  else if (!isSame(span, shown.span) || !shown.marks.some((each) => each.isConnected)) {
    shown = { span, marks: drawPreview(span, carried, !span.allDay && !anyTime) };
  }
  return shown.marks;
}

export function cancel(why = "Nothing was changed.") {
  clearPreview();
  say(why);
  statusTimer = setTimeout(say, STATUS_MS, "");
}

export async function drop(carried, span) {
  if (!span || (carried.record && isSame(span, carried.span))) return cancel();
  say("");
  // The full editor opens for a new event, which needs a title, and for a task whose estimate is a day or more.
  if (carried.record || (carried.values.task && !isBar(span))) sendDrop(carried, span);
  else await openNewEvent(carried, span);
  // The preview stays until the grid shows the outcome, so that the event does not jump back meanwhile.
  const { marks } = shown;
  if ($("#editor").open) await new Promise((closed) => $("#editor").addEventListener("close", closed, { once: true }));
  await refresh();
  if (marks === shown.marks) clearPreview();
}

/** The form is sent at once, unless it must ask which events of a series are meant. */
function sendDrop({ title, values, span: before }, span) {
  const form = $("#drop-form").content.firstElementChild.cloneNode(true);
  for (const [name, value] of Object.entries({ ...values, ...timeFields(span) })) form.elements[name].defaultValue = value;
  const { all_day, any_time, start_clock, end_clock, recurrence } = form.elements;
  any_time.value = takesAnyTime({ values }, span) ? "on" : "";
  all_day.checked = span.allDay;
  if (span.start % MINUTE || span.end % MINUTE) start_clock.step = end_clock.step = 1;
  $("h3", form).textContent = title;
  if (values.task) $("h2", form).textContent = "Book time for a task";
  if (!values.occurrence) $(".scope", form).remove();
  if (!values.occurrence || dayOf(span.start) === dayOf(before.start)) recurrence.closest(".field").remove();
  form.toggleAttribute("data-at-once", !values.occurrence);
  showForm(form);
  if (!values.occurrence) form.requestSubmit();
}

function timeFields(span) {
  const clock = (time) => timeText(time).slice(11, time % MINUTE ? 19 : 16);
  const end_day = dayText(span.allDay ? lastDay(span) : span.end);
  return { start_day: dayText(span.start), start_clock: clock(span.start), end_day, end_clock: clock(span.end) };
}

/** Open the full editor for a new event at a span. */
export async function openNewEvent({ values }, { start, end, allDay }) {
  const query = new URLSearchParams({ ...values, start: timeText(start), end: timeText(end), all_day: allDay ? "on" : "" });
  document.body.classList.add("dropping"); // This blocks clicks, since one on a link would stop the form from loading.
  await openEditor(`/page/calendar/editor?${query}`);
  document.body.classList.remove("dropping");
}
