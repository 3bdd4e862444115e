// Under quick add: how the entry is read. Each detail is a button that keeps its words as text.

import { $, on, parse, valuesOf } from "./dom.js";
import { getHtml } from "./server.js";

const PAUSE_MS = 60;
let timer, request;

/** The view's filters count too, since a new task takes them. */
export const withFilters = (values) => ({ ...Object.fromEntries(new URLSearchParams(location.search)), ...values });

/** The reading that is on show, which the server then saves as it is. */
export const shownReading = (form) => $(".entry-reading data", form)?.value ?? "";

export function showReading(form) {
  clearTimeout(timer);
  request?.abort();
  const line = $(".entry-reading", form);
  const { title, due_date, keep } = form.elements;
  if (!title.value) keep.value = "";
  if (!(title.value + due_date.value).trim()) return line.replaceChildren();
  const { signal } = (request = new AbortController());
  timer = setTimeout(async () => {
    const result = await getHtml(`${form.dataset.reading}?${new URLSearchParams(withFilters(valuesOf(form)))}`, signal);
    if (!signal.aborted) line.replaceChildren(parse(result.html ?? ""));
  }, PAUSE_MS);
}

function toggleKept({ form, dataset }) {
  const { title, keep } = form.elements;
  const kept = new Set(keep.value.split("\n").filter(Boolean));
  if (!kept.delete(dataset.keep)) kept.add(dataset.keep);
  keep.value = [...kept].join("\n");
  title.focus();
  showReading(form);
}

export function startEntryReading() {
  on("input", "form.quick-add", showReading);
  on("click", "[data-keep]", toggleKept);
  addEventListener("navigated", () => showReading($("form.quick-add")));
}
