// The forms of the settings: a preview that follows its fields, and secrets that do not linger.

import { $, $$, on, paragraph, parse, patch, valuesOf } from "./dom.js";
import { showForm } from "./editor.js";
import { startFiles } from "./files.js";
import { getHtml, post } from "./server.js";
import { toast } from "./toasts.js";
import { once } from "./writes.js";

const LONGEST_CLIENT_FILE = 10_000; // Bytes. Google's has about 400.
const editor = $("#editor");
let asking;
let typing;

function stopRedrawing() {
  clearTimeout(typing);
  asking?.abort();
}

async function redraw(form) {
  const request = (asking = new AbortController());
  const result = await getHtml(`${form.dataset.previewAt}?${new URLSearchParams(valuesOf(form))}`, request.signal);
  if (request.signal.aborted || !form.isConnected) return;
  if (!result.success) return $(".problem", form).replaceChildren(paragraph(result.error));
  const next = $("form", parse(result.html));
  $(".outcome", form).ariaBusy = null;
  // An earlier time for an undo can reach a restore, which has a question of its own.
  next.getAttribute("action") === form.getAttribute("action") ? patch(form, next) : showForm(next);
}

/** The code works once, so its dialog closes when the list of devices has a new one. */
function watchPairing() {
  const list = $("[data-src='/page/devices/list']");
  let known = [];
  new MutationObserver(() => {
    const rows = $$("li", list);
    const paired = known.length && rows.find((row) => !known.includes(row.id));
    known = rows.map((row) => row.id);
    if (!paired || !$("#editor[open] #pairing-link")) return;
    editor.close();
    toast({ success: true, message: `Signed in ${$(".title", paired).textContent}.` });
  }).observe(list, { childList: true, subtree: true });
}

/** A form that is still at work stays until it is done, since the page shows that by it. */
function forgetForm() {
  const form = !editor.open && $(".settings-form", editor);
  if (form?.ariaBusy) setTimeout(forgetForm, 200);
  else if (form) form.remove();
}

async function copy(button) {
  const text = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(text); // A page that is not on https or this machine has no clipboard.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it yourself";
  }
}

/** Try what the form holds, and leave it open. */
async function test(button) {
  const said = button.nextElementSibling;
  said.replaceChildren(paragraph("Trying…", "quiet"));
  const result = await post(button.dataset.test, valuesOf(button.form));
  said.replaceChildren(paragraph(result.message ?? result.error, result.success ? "passed" : "attention"));
  said.scrollIntoView({ block: "nearest" });
}

export function startSettings() {
  on("click", "[data-test]", (button) => button.form.reportValidity() && once(button, () => test(button)));
  on("input", ".settings-form", (form) => $("[data-test] + [role=status]", form)?.replaceChildren());
  on("change", "[data-sets]", ({ form, value, dataset }) => (form.elements[dataset.sets].value = value));
  startFiles();
  on("input", "form[data-preview-at]", (form, { target }) => {
    stopRedrawing();
    $(".outcome", form).ariaBusy = "true";
    typing = setTimeout(redraw, target.type === "text" ? 400 : 0, form);
  });
  on("submit", "form[data-preview-at]", stopRedrawing); // A late preview would wipe out what the write has to say.
  on("click", "[data-copy]", copy);
  on("change", "[data-read-into]", async ({ form, files, dataset }) => {
    form.elements[dataset.readInto].value = (await files[0]?.slice(0, LONGEST_CLIENT_FILE).text()) ?? "";
  });
  editor.addEventListener("close", forgetForm);
  editor.addEventListener("close", stopRedrawing);
  watchPairing();
}
