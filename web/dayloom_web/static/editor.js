// The editor: one dialog for every form that `data-open` loads. A form that is refused keeps what was typed in it.

import { $, $$, on, paragraph, parse, valuesOf } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { getHtml } from "./server.js";
import { toast } from "./toasts.js";
import { hasTypedAhead, takeTypedAhead, typeAhead, typeInto, unplaced } from "./type_ahead.js";
import { refresh } from "./views.js";
import { once, report, write } from "./writes.js";

const RETRY_MS = 1000;
const editor = $("#editor");
let shown = {}; // The editor's values as the browser first showed them, line ends and all.
let opening; // While a form loads, this ends its request.

function changedNames() {
  if (!editor.open) return [];
  const values = valuesOf($("form", editor));
  return Object.keys(values).filter((name) => name !== "scope" && values[name] !== shown[name]);
}

export const hasEdits = () => changedNames().length > 0 && !$("[data-no-typing]", editor);
const mayDiscard = () => !hasEdits() || confirm("Discard what you typed?");
const close = () => keepingFocus(() => editor.close());

/** Gives what was typed meanwhile. */
function stopOpening() {
  opening?.abort();
  opening = null;
  document.body.classList.remove("waiting");
  return takeTypedAhead();
}

/** `url` may be a promise of one, or of none. While there is typing for the form, it waits for Dayloom to be back. */
export async function openEditor(url) {
  stopOpening();
  const { signal } = (opening = new AbortController());
  document.body.classList.add("waiting");
  let result = { error: "There is nothing to open here." };
  while (await url) {
    result = await getHtml(await url, signal);
    if (signal.aborted || result.code !== "connection_error" || !hasTypedAhead()) break;
    await new Promise((wake) => setTimeout(wake, RETRY_MS));
  }
  if (signal.aborted) return;
  const typed = stopOpening();
  if (!result.success) return toast({ ...result, warnings: typed.trim() ? [unplaced(typed)] : [] });
  showForm(parse(result.html));
  if (typed) typeInto($("form", editor), typed);
}

/** Open the editor with a form that needs no loading. */
export function showForm(content) {
  stopOpening();
  fill(content);
  if (editor.open) ($("[autofocus]", editor) ?? $("form button", editor)).focus();
  else editor.showModal();
  // A browser puts the caret before a title, where typing would run into its first word.
  const line = $("input:focus", editor);
  if (line?.type === "text") line.setSelectionRange(line.value.length, line.value.length);
}

function pressWhileOpening(event) {
  if (!opening || event.isComposing) return;
  if (event.key !== "Escape") return typeAhead(event);
  stopOpening();
  event.preventDefault();
  event.stopPropagation();
}

function fill(content) {
  editor.replaceChildren(...$$(".notices", editor), content); // See reminders.js.
  const form = $("form", editor);
  shown = valuesOf(form);
  // A form that comes back merged still holds typing that is not saved.
  for (const name of form.dataset.unsaved?.split(" ") ?? []) delete shown[name];
}

/** Put the caret at the first clash that a merge has marked, if there is one. */
function showClash() {
  const text = $(".note-form [name=content]", editor);
  const at = text?.value.search(/^<{7} /m);
  if (!(at >= 0)) return;
  text.setSelectionRange(at, at);
  text.focus();
}

function submit(form, action = form.getAttribute("action"), extra = {}) {
  return once(form, async () => {
    if ("version" in extra) form.elements.version.value = extra.version;
    const fields = $(".fields", form);
    const focused = document.activeElement;
    fields.inert = true; // Whatever was typed now would be lost when the editor closes.
    const result = await write(form, action, valuesOf(form), { changed: changedNames(), extra, replaces: true });
    fields.inert = false;
    if (!form.isConnected || !editor.open) return report({ ...result, go: null, reveal: null });
    if (result.next) {
      fill(parse(result.next)); // The write has more to show than fits in a toast.
      $("[autofocus]", editor).focus();
      return refresh({ everything: true });
    }
    if (result.success || result.partly) {
      close();
      return report(result);
    }
    if (result.cancelled && form.matches(".move-form") && !hasEdits()) return close(); // A drag has nothing to keep.
    if (result.form) fill(parse(result.form));
    $(".problem", editor).replaceChildren(...[result.error, ...(result.warnings ?? [])].map((text) => paragraph(text)), parse(result.choices ?? ""));
    (focused.isConnected ? focused : $("footer > button:last-child", editor)).focus();
    if (result.form) showClash();
    refresh({ everything: true });
  });
}

/** Put a button's values in the form, as if they had been typed. */
function fillIn({ form, dataset }) {
  const fields = Object.entries(JSON.parse(dataset.fill)).map(([name, value]) => Object.assign(form.elements[name], { value }));
  for (const field of fields) field.dispatchEvent(new Event("input", { bubbles: true }));
  $("footer > button:last-child, :scope > .primary", form).focus();
}

/** Opening another record from inside a form asks first, as Cancel does. */
function leaveForAnother(event) {
  const way = event.target.closest("[data-open], a[href^='/']:not([target])");
  if (!way || (way.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  if (mayDiscard()) return way.href && close();
  event.preventDefault();
  event.stopPropagation();
}

export function startEditor() {
  editor.addEventListener("click", leaveForAnother);
  on("click", "[data-open]", (button) => openEditor(button.dataset.open));
  addEventListener("question", (event) => showForm(parse(event.detail)));
  on("click", "a[href], #type-ahead button", stopOpening);
  $("#type-ahead").addEventListener("cancel", stopOpening);
  addEventListener("popstate", () => $("#type-ahead").open || stopOpening());
  on("submit", "#editor form", (form, event) => {
    event.preventDefault();
    submit(form);
  });
  on("click", "[data-submit]", ({ form, dataset }) => {
    // Another action, such as Delete, does not save what was typed, so it asks first.
    if (dataset.submit) return form.ariaBusy || !mayDiscard() || submit(form, dataset.submit);
    if (form.reportValidity()) submit(form, undefined, JSON.parse(dataset.values));
  });
  on("click", "[data-fill]", fillIn);
  on("input", "#editor form", (form) => $(".problem:has([data-until-edited])", form)?.replaceChildren());
  on("click", "[data-close]", (button) => mayDiscard() && button.closest("dialog").close());
  addEventListener("keydown", pressWhileOpening, { capture: true });
  // Escape is handled here, since a browser lets a page refuse `cancel` only once in a row.
  document.addEventListener("keydown", (event) => {
    if (!editor.open || event.isComposing || $("#signed-out[open], .mail[open]")) return;
    if (event.key === "Escape") {
      event.preventDefault();
      if (mayDiscard()) close();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      $("form", editor).requestSubmit();
    }
  });
  // Cancel and Escape only close the form, and must not seem to have stopped its write.
  editor.addEventListener("close", () => $(".fields[inert]", editor) && toast({ success: true, message: "It was sent already, so it goes on." }));
  editor.addEventListener("cancel", (event) => mayDiscard() || event.preventDefault());
  addEventListener("beforeunload", (event) => (hasEdits() || hasTypedAhead()) && event.preventDefault());
}
