// A form outside the editor. It is emptied at once, so the next entry can be typed while this one is on its way.

import { $, on, paragraph, valuesOf } from "./dom.js";
import { showReading, shownReading, startEntryReading, withFilters } from "./entry_reading.js";
import { report, write } from "./writes.js";

const unsent = new Set(); // Entries that are on their way, or were refused and are not back in their form.
const returned = new WeakMap(); // By form: the refused entry that it holds again.
let queue = Promise.resolve();

const isEmpty = (form) => Object.values(valuesOf(form)).every((text) => !text.trim());
export const hasUnsent = () => unsent.size > 0;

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

function add(form, event) {
  event.preventDefault();
  if (form.contains(document.activeElement)) $("input", form).focus();
  if (isEmpty(form)) return;
  const entry = take(form);
  const [values, extra] = [withFilters(entry.values), { shown: entry.shown }];
  queue = queue.then(async () => {
    const result = await write(entry, form.getAttribute("action"), values, { extra });
    if (result.success) {
      unsent.delete(entry);
      return void report(result);
    }
    setAside(form, entry, result.error);
    if (isEmpty(form)) putBack(form, entry);
  });
}

export function startQuickAdd() {
  startEntryReading();
  on("submit", "form.quick-add", add);
  addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());
}
