// Files that are dropped on the page or chosen, and files that it saves.

import { $, on } from "./dom.js";
import { openEditor } from "./editor.js";
import { failureOf, request, UNREACHABLE } from "./server.js";
import { toast } from "./toasts.js";
import { once } from "./writes.js";

const chooser = $("#import-files");
const status = $("#file-status");
const DROP_HERE = "Drop to see what it would bring in";
const fail = (error) => toast({ success: false, error });
const hasFiles = (event) => event.dataTransfer?.types.includes("Files");

/** Each of `files` is `{name, file}`. One that cannot be imported goes by name alone, so that it is listed as skipped. */
async function upload(files, { folder, url = "/page/files/upload" } = {}) {
  const isWanted = (name) => chooser.accept.split(",").some((suffix) => name.toLowerCase().endsWith(suffix));
  const parts = files.map(({ name, file }) => (file && (isWanted(name) || files.length === 1) ? file : new Blob()));
  if (!files.length) return fail("That folder is empty.");
  if (new Blob(parts).size > chooser.dataset.limit) return fail(chooser.dataset.tooLarge);
  const list = files.map(({ name, file }, index) => ({ name, size: parts[index].size, modified: file && Math.floor(file.lastModified / 1000) }));
  const response = await request(url, { method: "POST", body: new Blob([JSON.stringify({ files: list, folder }), "\n", ...parts]) });
  const result = await response.json();
  if (!result.success) return toast(result);
  if ($("dialog[open]")) return fail("The file was left aside, since a form is open. Bring it in again.");
  await openEditor(result.data);
}

/** Only one upload runs at a time, and the page says so, since a large file takes a while. */
function reading(work) {
  if (status.ariaBusy) return fail("Another file is still being read. Bring this one in after it.");
  return once(status, async () => {
    status.textContent = "Reading…";
    await work().catch(() => fail("The file could not be read, or Dayloom is not answering. Nothing was changed. Try again."));
    status.textContent = "";
  });
}

/** A dropped file, or all that is in a dropped folder. Hidden folders, such as .git, are not entered. */
async function filesOf(entry, name) {
  if (entry.isFile) return [{ name, file: await new Promise((...settle) => entry.file(...settle)) }];
  if (name && entry.name.startsWith(".")) return [{ name }];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const each of batch) found.push(await filesOf(each, name ? `${name}/${each.name}` : each.name));
  }
  return found.flat().sort((one, other) => (one.name < other.name ? -1 : 1));
}

const named = (files) => [...files].map((file) => ({ name: file.name, file }));

function drop({ files, items }) {
  if ($("dialog[open]")) return;
  // The browser empties the drop's items and files once the event is over, so they are read before any `await`.
  const [plain, entries] = [named(files), [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean)];
  reading(async () => {
    if (!entries.some((each) => each.isDirectory)) return upload(plain);
    if (entries.length === 1) return upload(await filesOf(entries[0], ""), { folder: entries[0].name });
    return upload((await Promise.all(entries.map((each) => filesOf(each, each.name)))).flat());
  });
}

/** The file is fetched before it is saved, so that a failure is shown instead of being saved as the file. */
async function save(url) {
  try {
    const response = await request(url);
    if (!response.ok) return toast(await failureOf(response));
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(URL.revokeObjectURL, 60_000, href);
  } catch {
    fail(UNREACHABLE);
  }
}

export function startFiles() {
  const stopHinting = () => status.textContent === DROP_HERE && (status.textContent = "");
  let hinting;
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault(); // Otherwise the browser would leave the page for the file.
    if ($("dialog[open]")) event.dataTransfer.dropEffect = "none";
    else status.textContent ||= DROP_HERE;
    clearTimeout(hinting);
    hinting = setTimeout(stopHinting, 600); // No event says reliably that a drag has left.
  });
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    stopHinting();
    drop(event.dataTransfer);
  });
  on("click", "[data-choose]", (button) => document.getElementById(button.dataset.choose).click());
  on("change", "#import-files, #backup-file", (input) => {
    const files = named(input.files);
    input.value = ""; // Otherwise choosing the same file again would fire no event.
    if (files.length) reading(() => upload(files, input === chooser ? {} : { url: "/page/files/upload?backup" }));
  });
  on("click", "[data-download]", (button) => once(button, () => save(button.dataset.download)));
}
