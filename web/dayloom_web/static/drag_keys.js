// Dragging by keyboard. An arrow picks up the event or task that has the focus, and nothing is saved until Enter.

import { $, on } from "./dom.js";
import { cancel, drop, openNewEvent, pickUp, preview } from "./drag.js";
import { isMonth, showDay } from "./drag_grid.js";
import { DAY, STEP, dayOf, isBar, lastDay, shifted, stretched } from "./drag_spans.js";
import { shownRecord } from "./focus.js";

const HINT = ". Enter saves, Esc cancels.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let held; // What is being carried, and the span that it has reached.

const draw = () => held && preview(held.carried, held.span, HINT);

async function show(day) {
  draw();
  await showDay(day);
  draw()?.[0]?.scrollIntoView({ block: "nearest" });
}

function lift(element) {
  const carried = pickUp(element);
  held = { carried, span: carried.span };
}

/** Left and right move by a day. Up and down move by a quarter of an hour, or in the month by a week. */
function step({ key, shiftKey }) {
  const [across, down] = ARROWS[key];
  const { span } = held;
  const by = across * DAY + down * (isMonth() ? 7 * DAY : span.allDay ? 0 : STEP);
  held.span = shiftKey ? stretched(span, "end", by) : shifted(span, by);
  show(shiftKey && isBar(held.span) ? lastDay(held.span) : dayOf(held.span.start));
}

function putBack() {
  if (held) cancel();
  held = null;
}

/** Cancel, and show the event where it was, since the arrows may have turned to other days. */
async function returnTo({ record, span }) {
  putBack();
  if (!record) return;
  await showDay(dayOf(span.start));
  shownRecord(record)?.focus();
}

function onKey(event) {
  if (["Shift", "Control", "CapsLock", "Insert"].includes(event.key)) return; // Screen readers use the last three.
  const isArrow = event.key in ARROWS && !(event.altKey || event.ctrlKey || event.metaKey);
  if (!held && isArrow && event.target.matches("[data-drag]") && $("#place-new")) {
    lift(event.target);
    held.carried.record ? step(event) : show(dayOf(held.span.start)); // A task first shows where it would go.
  } else if (!held) {
    if (!isArrow || !event.target.dataset.fixed) return;
    cancel(event.target.dataset.fixed);
  } else if (isArrow) {
    step(event);
  } else if (event.key === "Enter") {
    if (event.repeat) return event.preventDefault();
    drop(held.carried, held.span);
    held = null;
  } else if (event.key === "Escape") {
    returnTo(held.carried);
  } else {
    return putBack();
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function startDragKeys() {
  addEventListener("keydown", onKey, { capture: true });
  for (const type of ["pointerdown", "popstate"]) addEventListener(type, putBack, { capture: true });
  new MutationObserver(draw).observe($(".week"), { childList: true, subtree: true });
  on("click", "#place-new", () => {
    lift(null);
    show(dayOf(held.span.start));
  });
  on("click", ".to-book", (task) => {
    const carried = $("#place-new") && pickUp(task);
    if (carried) openNewEvent(carried, carried.span);
  });
}
