// Fields that answer what is typed in them.

import { $, on, parse } from "./dom.js";
import { getHtml } from "./server.js";

async function previewDate(field) {
  const text = field.value;
  const result = await getHtml(`/page/dates/preview?${new URLSearchParams({ text, day: field.dataset.day ?? "" })}`);
  if (field.value === text) $(`#${field.dataset.preview}`)?.replaceChildren(parse(result.html ?? ""));
}

/** The end moves with the start, so the event keeps its length. Wall-clock times are reckoned as if in UTC. */
function keepLength(form) {
  const { start_day, start_clock, end_day, end_clock } = form.elements;
  const read = (day, clock) => Date.parse(`${day}T${clock}Z`);
  const start = read(start_day.value, start_clock.value);
  // A date field reports the years 0002, 0020 and 0202 while 2027 is being typed.
  if (Number.isNaN(start) || start_day.value < "1900") return;
  const before = Number(form.dataset.start ?? read(start_day.defaultValue, start_clock.defaultValue));
  const end = new Date(read(end_day.value, end_clock.value) + start - before);
  form.dataset.start = start;
  if (Number.isNaN(end.getTime())) return;
  end_day.value = end.toISOString().slice(0, 10);
  end_clock.value = end.toISOString().slice(11, end.getUTCSeconds() ? 19 : 16);
}

/** Busy follows All day, until the user sets it. */
function followAllDay({ form, checked, defaultChecked }) {
  const { busy } = form.elements;
  if (!busy.dataset.set) busy.checked = checked === defaultChecked ? busy.defaultChecked : !checked;
}

export function startFields() {
  on("input", "[data-preview]", previewDate);
  on("input", ".event-form [name^=start_]", (field) => keepLength(field.form));
  on("input", ".event-form [name=all_day]", followAllDay);
  on("input", ".event-form [name=busy]", (busy) => (busy.dataset.set = "on"));
}
