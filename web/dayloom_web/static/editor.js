// The editor, and everything that writes. A form that is refused keeps what was typed in it.

import { $, on, paragraph, parse } from "./dom.js";
import { getHtml, post } from "./server.js";
import { toast } from "./toasts.js";
import { go, refresh } from "./views.js";

const editor = $("#editor");
const pending = new WeakSet();
let shown = {}; // The editor's values as the browser first showed them, line ends and all.
let opening;

function valuesOf(form) {
  const fields = [...form.elements].filter(({ name, type, checked }) => name && (checked || type !== "radio"));
  return Object.fromEntries(fields.map((each) => [each.name, each.type !== "checkbox" || each.checked ? each.value : ""]));
}

function changedNames() {
  if (!editor.open) return [];
  const values = valuesOf($("form", editor));
  return Object.keys(values).filter((name) => name !== "scope" && values[name] !== shown[name]);
}

export async function openEditor(url) {
  opening?.abort();
  const request = (opening = new AbortController());
  document.body.classList.add("waiting");
  const result = await getHtml(url, request.signal);
  if (request.signal.aborted) return;
  document.body.classList.remove("waiting");
  if (!result.success) return toast(result);
  fill(result.html);
  editor.showModal();
}

function fill(html) {
  editor.replaceChildren(parse(html));
  shown = valuesOf($("form", editor));
}

function mayDiscard() {
  return changedNames().length === 0 || confirm("Discard what you typed?");
}

/** Run one request for an element, however often it is pressed meanwhile. */
async function once(element, work) {
  if (pending.has(element)) return;
  pending.add(element);
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    pending.delete(element);
    element.ariaBusy = null;
  }
}

function report(result) {
  toast(result);
  if (result.go) go(result.go);
  return refresh({ everything: true });
}

function showProblem(form, result) {
  const problem = $(".problem", form);
  problem.replaceChildren(paragraph(result.error), parse(result.choices ?? ""));
}

function submitEditor(form, action, extra = {}) {
  return once(form, async () => {
    if ("version" in extra) form.elements.version.value = extra.version;
    const fields = $(".fields", form);
    const focused = document.activeElement;
    fields.inert = true; // Whatever was typed now would be lost when the editor closes.
    const result = await post(action, { ...valuesOf(form), ...extra }, changedNames());
    fields.inert = false;
    if (!form.isConnected || !editor.open) return report(result);
    if (result.success || result.partly) {
      editor.close();
      return report(result);
    }
    if (result.form) fill(result.form);
    showProblem($("form", editor), result);
    (focused.isConnected ? focused : $("footer button:last-child", editor)).focus();
  });
}

function quickAdd(form) {
  return once(form, async () => {
    const values = valuesOf(form);
    const filters = Object.fromEntries(new URLSearchParams(location.search));
    const result = await post(form.getAttribute("action"), { ...filters, ...values });
    if (!result.success) return showProblem(form, result);
    // The next task may have been begun already.
    for (const field of form.querySelectorAll("input")) {
      if (field.value.startsWith(values[field.name])) field.value = field.value.slice(values[field.name].length);
    }
    for (const note of form.querySelectorAll(".problem, output")) note.replaceChildren();
    if (form.contains(document.activeElement)) $("input", form).focus();
    report(result);
  });
}

async function previewDate(field) {
  const text = field.value;
  const result = await getHtml(`/page/dates/preview?${new URLSearchParams({ text })}`);
  if (field.value === text) $(`#${field.dataset.preview}`)?.replaceChildren(parse(result.html ?? ""));
}

export function startForms() {
  on("click", "[data-open]", (button) => openEditor(button.dataset.open));
  on("click", "[data-post]", (button) =>
    once(button, async () => {
      const result = await post(button.dataset.post, JSON.parse(button.dataset.values));
      button.closest(".toast")?.remove();
      await report(result);
    }),
  );
  on("click", "[data-submit]", ({ form, dataset }) => {
    submitEditor(form, dataset.submit || form.getAttribute("action"), JSON.parse(dataset.values ?? "{}"));
  });
  on("submit", "form[action^='/page/']", (form, event) => {
    event.preventDefault();
    editor.contains(form) ? submitEditor(form, form.getAttribute("action")) : quickAdd(form);
  });
  on("input", "[data-preview]", previewDate);
  on("click", "[data-close]", (button) => mayDiscard() && button.closest("dialog").close());
  // Escape is handled here, since a browser lets a page refuse `cancel` only once in a row.
  document.addEventListener("keydown", (event) => {
    if (!editor.open || event.isComposing) return;
    if (event.key === "Escape") {
      event.preventDefault();
      if (mayDiscard()) editor.close();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      $("form", editor).requestSubmit();
    }
  });
  editor.addEventListener("cancel", (event) => mayDiscard() || event.preventDefault());
  addEventListener("beforeunload", (event) => changedNames().length && event.preventDefault());
}
