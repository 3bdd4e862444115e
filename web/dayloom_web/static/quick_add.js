// Quick add, the one form outside the editor. It is emptied at once, so the next entry can be typed while this one is on its way.

import { $, on, paragraph, parse, valuesOf } from "./dom.js";
import { keepAndSend, keeps } from "./keeping.js";
import { getHtml } from "./server.js";
import { editedTask } from "./task_entry.js";
import "./task_list.js"; // The rest of the view, which starts by itself.
import { report, write } from "./writes.js";

const PAUSE_MS = 60;
const unsent = new Set(); // Entries that are on their way, or were refused and are not back in their form.
const returned = new WeakMap(); // For each form, the refused entry that was put back into it.
let queue = Promise.resolve();
let sending = 0; // An entry can wait for its turn behind an import, and the page shows that.
let timer, request; // For the reading that is being fetched.

const isEmpty = (form) => Object.values(valuesOf(form)).every((text) => !text.trim());
export const hasUnsent = () => unsent.size > 0;

/** The view's filters count too, since a new task takes them. A kept task that is edited has its own. */
function entryOf(form) {
  const { shown, ...filters } = editedTask()?.values ?? Object.fromEntries(new URLSearchParams(location.search));
  return { ...filters, ...valuesOf(form) };
}

/** The reading that is on show. It is sent along, so that the server saves exactly what the user saw. */
const shownReading = (form) => $(".entry-reading data", form)?.value ?? "";

/** Show under the form how the entry is read. Each detail is a button that keeps its words as text. */
function showReading(form) {
  clearTimeout(timer);
  request?.abort();
  const line = $(".entry-reading", form);
  const { title, due_date, keep } = form.elements;
  if (!title.value) keep.value = "";
  if (!(title.value + due_date.value).trim()) return line.replaceChildren();
  const { signal } = (request = new AbortController());
  timer = setTimeout(async () => {
    const result = await getHtml(`${form.dataset.reading}?${new URLSearchParams(entryOf(form))}`, signal);
    if (signal.aborted) return;
    line.replaceChildren(parse(result.html ?? ""));
    // A refusal of the words is said once: under the form until they are edited, and then by the reading.
    const entry = returned.get(form);
    if (!entry?.isInvalid) return;
    if (JSON.stringify(entry.values) !== JSON.stringify(valuesOf(form))) entry.row.remove();
    if (entry.row.isConnected) $(".why", line)?.remove();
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

/** Empty the form, and give its entry. */
function take(form) {
  const entry = Object.assign(returned.get(form) ?? {}, { values: valuesOf(form), shown: shownReading(form) });
  returned.delete(form);
  entry.row?.remove();
  form.reset();
  showReading(form);
  unsent.add(entry);
  return entry;
}

function putBack(form, entry) {
  if (isEmpty(form)) returned.get(form)?.row.remove();
  else setAside(form, take(form), "It is not added yet.");
  for (const [name, value] of Object.entries(entry.values)) form.elements[name].value = value;
  showReading(form);
  $("button", entry.row)?.remove();
  returned.set(form, entry);
  unsent.delete(entry);
}

/** List an entry under the form, with a button that puts it back. */
function setAside(form, entry, why) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Edit it" });
  button.addEventListener("click", () => {
    putBack(form, entry);
    $("input", form).focus();
  });
  entry.row = paragraph(`“${[entry.values.title, entry.values.due_date].filter(Boolean).join(", ")}”: ${why} `);
  entry.row.append(button);
  $(".problem", form).append(entry.row);
}

async function add(form, event) {
  event.preventDefault();
  if (form.contains(document.activeElement)) $("input", form).focus();
  if (isEmpty(form)) return;
  const [values, typedAt] = [entryOf(form), editedTask()?.typedAt];
  const entry = take(form);
  const extra = { shown: entry.shown };
  if (keeps) unsent.delete(entry); // Closing the page cannot lose it.
  const send = () => write(entry, form.getAttribute("action"), values, { extra });
  sending++;
  form.ariaBusy = "true";
  const result = await (keeps ? keepAndSend({ ...values, ...extra }, typedAt) : (queue = queue.then(send)));
  if (!--sending) form.ariaBusy = null;
  if (!result) return;
  if (result.success) {
    unsent.delete(entry);
    return void report(result);
  }
  unsent.add(entry);
  entry.isInvalid = result.code === "validation_error";
  setAside(form, entry, result.error);
  if (isEmpty(form)) putBack(form, entry);
}

export function startQuickAdd() {
  on("input", "form.quick-add", showReading);
  on("click", "[data-keep]", toggleKept);
  addEventListener("navigated", () => showReading($("form.quick-add")));
  on("submit", "form.quick-add", add);
  addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
}
