// The list of tasks: moving through it by keys, and selecting several. The bar's buttons write as any others do.

import { $, $$ } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { go } from "./views.js";

const [view, list, bar] = [$("#tasks"), $("#task-list"), $("#picked")];
let picked = null; // The ids, while the user is selecting.
let anchor; // The id at which a range begins.

const rows = () => $$(".row", list);
const idOf = (row) => row.closest("li").id.replace("task-", "");
const rowOf = (element) => element.closest("#task-list li")?.querySelector(".row");

/** A redraw takes the marks away, so this runs after each. A task that has left the list is no longer selected. */
function draw() {
  const chosen = rows().filter((row) => picked?.has(idOf(row)));
  if (picked?.size) picked = chosen.length ? new Set(chosen.map(idOf)) : null;
  for (const row of rows()) {
    const pressed = picked && String(picked.has(idOf(row)));
    if (row.ariaPressed !== pressed) row.ariaPressed = pressed;
  }
  const ids = chosen.map(idOf).join(" ");
  const areDone = chosen.length > 0 && chosen.every((row) => row.closest(".is-done"));
  const count = `${chosen.length} selected`;
  if ($("#picked-count").textContent !== count) $("#picked-count").textContent = count;
  $("#picked-tick").textContent = areDone ? "Reopen" : "Complete";
  $("#picked-tick").dataset.values = JSON.stringify({ ids, status: areDone ? "pending" : "completed" });
  $("#picked-delete").dataset.values = JSON.stringify({ ids });
  $("#picked-edit").dataset.open = `/page/tasks/picked?${new URLSearchParams({ ids })}`;
  $("#pick").ariaPressed = String(Boolean(picked));
  keepingFocus(() => {
    bar.hidden = !picked;
    view.classList.toggle("picking", Boolean(picked));
  });
}

function select(ids) {
  picked = ids && new Set(ids);
  draw();
}

function toggle(row) {
  anchor = idOf(row);
  picked ??= new Set();
  if (!picked.delete(anchor)) picked.add(anchor);
  row.focus();
  draw();
}

function selectUpTo(row) {
  const ids = rows().map(idOf);
  if (!picked?.has(anchor)) anchor = idOf(row);
  const [first, last] = [ids.indexOf(anchor), ids.indexOf(idOf(row))].sort((one, other) => one - other);
  select([...(picked ?? []), ...ids.slice(first, last + 1)]);
}

list.addEventListener("click", (event) => {
  const row = event.target.closest(".row");
  if (!row || !(picked || event.ctrlKey || event.metaKey || event.shiftKey)) return;
  event.stopPropagation(); // It does not open the editor.
  event.shiftKey ? selectUpTo(row) : toggle(row);
});

list.addEventListener("keydown", (event) => {
  const [row, step] = [rowOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  const next = row && step && rows()[rows().indexOf(row) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (!event.shiftKey) return;
  if (!picked?.has(idOf(row))) toggle(row);
  selectUpTo(next);
  next.focus();
});

// Its key selects the task that has the focus. With the focus elsewhere, it starts at the first task.
$("#pick").addEventListener("click", ({ isTrusted }) => {
  const row = !isTrusted && rowOf(document.activeElement);
  if (row) return toggle(row);
  select(picked ? null : []);
  if (picked && !isTrusted) rows()[0]?.focus();
});
$("#pick-all").addEventListener("click", () => select(picked.size < rows().length ? rows().map(idOf) : []));
$("#stop-picking").addEventListener("click", () => select(null));
bar.addEventListener("cancel", () => select(null)); // By Back: see views.js.
addEventListener("keydown", ({ key }) => key === "Escape" && picked && !$("dialog[open]") && select(null), { capture: true });
addEventListener("navigated", () => view.hidden && select(null));
new MutationObserver(() => picked && draw()).observe(list, { subtree: true, childList: true, attributeFilter: ["aria-pressed"] });

// The server sends this in place of the view of a task that is gone, so that no tab remembers that address.
customElements.define("go-to", class extends HTMLElement {
  connectedCallback() {
    setTimeout(() => this.checkVisibility() && go(this.getAttribute("href"), { replace: true }));
  }
});
