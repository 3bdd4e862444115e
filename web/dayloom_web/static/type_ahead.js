// What is typed while a form is on its way. It shows in a field of its own, and then goes where it would have gone.

import { $, paragraph } from "./dom.js";

const dialog = $("#type-ahead");
const box = $("textarea", dialog);
const TEXT_FIELD = ":is(textarea, input:not([type]), [type=text], [type=url], [type=search]):read-write";

export const hasTypedAhead = () => box.value !== "";

/** For a key that is pressed before the form has come. It does not act as a shortcut. */
export function typeAhead(event) {
  if (event.target !== box && event.target.matches("input, textarea")) return;
  const types = event.ctrlKey || event.metaKey ? event.key === "v" : [...event.key].length === 1;
  if (!dialog.open && (types || ["Tab", "Dead", "Process"].includes(event.key))) dialog.showModal(); // The key follows the focus.
  if (event.key === "Tab") box.setRangeText("\t", box.selectionStart, box.selectionEnd, "end");
  if (event.key === "Tab" || (event.key === "Enter" && !dialog.open)) event.preventDefault();
  event.stopPropagation();
}

export function takeTypedAhead() {
  const typed = box.value;
  box.value = "";
  dialog.close();
  return typed;
}

/** Tab goes to the next field. Enter saves nothing unseen, and what has no text field to go to is shown in the form. */
export function typeInto(form, typed) {
  const stops = [...form.elements].filter((each) => each.checkVisibility() && !each.disabled);
  let rest = typed;
  for (const field of stops.includes(document.activeElement) ? stops.slice(stops.indexOf(document.activeElement)) : []) {
    field.focus();
    if (!field.matches(TEXT_FIELD)) break;
    const [text] = rest.match(field.matches("input") ? /^[^\t\n]*/ : /^[^\t]*/);
    field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
    if (text) field.dispatchEvent(new Event("input", { bubbles: true }));
    rest = rest.slice(text.length);
    if (!rest.startsWith("\t")) break;
    rest = rest.slice(1);
  }
  if (rest.trim()) $(".problem", form)?.append(paragraph(unplaced(rest)));
}

export const unplaced = (typed) => `This was typed early, and is in no field: ${typed.trim()}`;
