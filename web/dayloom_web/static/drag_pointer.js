// Dragging with a mouse, a pen or a finger. A finger must rest first, so that a swipe still scrolls.

import { $ } from "./dom.js";
import { cancel, drop, pickUp, preview } from "./drag.js";
import { placeAt, scroller, showDay, shownDays } from "./drag_grid.js";
import { DAY, drawn, dropped, isSame, moved, resized } from "./drag_spans.js";

const HOLD_MS = 400;
const TURN_MS = 800;
const SLACK_PIXELS = { mouse: 4, other: 10 };
const SCROLL_WAIT_MS = 600;
const SCROLL_PIXELS = 24;
const TURN_PIXELS = 20;
let press; // From pointerdown until pointerup. Its `state` is waiting, dragging or cancelled.

/** Gives what a press would carry and `spanAt`, which turns a place into its new span, or else a `refusal`. */
function grip({ target, x, y }) {
  const element = target.closest("[data-drag], .event");
  if (element?.dataset.fixed) return { refusal: element.dataset.fixed };
  if (!element && !target.closest("[data-day]")) return null;
  if (!$("#place-new")) return null; // The calendar could not be drawn.
  const carried = pickUp(element);
  const [{ span }, from, { edge }] = [carried, placeAt({ x, y }), target.dataset];
  if (element?.matches(".to-book")) return { carried, spanAt: (to) => dropped(span, to) };
  if (!from) return null;
  if (!element) return { carried, spanAt: (to) => drawn(from, to) };
  return { carried, spanAt: (to) => (edge ? resized(span, edge, from, to) : moved(span, from, to)) };
}

function down(event) {
  if (press) return stop(); // A second finger cancels the drag.
  const held = event.button === 0 && grip(event);
  if (!held) return;
  const { x, y, pointerId, pointerType, target } = event;
  const listening = new AbortController();
  press = { ...held, pointerId, listening, isMouse: pointerType === "mouse", began: { x, y }, at: { x, y }, state: "waiting" };
  if (!press.isMouse) press.timer = setTimeout(lift, HOLD_MS);
  // A touch reports to the element that it began on, even once a redraw has taken that off the page.
  target.addEventListener("touchmove", keepStill, { passive: false, signal: listening.signal });
}

/** Keeps the page from scrolling under a finger that drags. */
function keepStill(event) {
  if (press && press.state !== "waiting" && event.cancelable) event.preventDefault();
}

function lift() {
  if (press.refusal) {
    press.state = "cancelled";
    return cancel(press.refusal);
  }
  press.state = "dragging";
  document.body.classList.add("dragging");
  if (!press.isMouse) navigator.vibrate?.(10);
  follow(press, performance.now(), performance.now());
}

function move({ pointerId, x, y }) {
  if (pointerId !== press?.pointerId) return;
  press.at = { x, y };
  press.hasMoved ||= Math.hypot(x - press.began.x, y - press.began.y) > SLACK_PIXELS[press.isMouse ? "mouse" : "other"];
  if (press.state === "waiting" && press.hasMoved) press.isMouse ? lift() : stop();
}

function spanNow({ spanAt, hasMoved, at, began }) {
  const place = placeAt(hasMoved ? at : began);
  return place && spanAt(place);
}

/** This runs on every frame, since scrolling and redraws move the grid under a pointer that rests. */
function follow(ownPress, before, now) {
  if (press !== ownPress || ownPress.state !== "dragging") return;
  if (ownPress.hasMoved && placeAt(ownPress.at)) {
    scrollAtEdge(ownPress, now, now - before);
    turn(ownPress, now);
  } else {
    ownPress.turning = ownPress.scrollsSince = null;
  }
  const span = spanNow(ownPress);
  ownPress.hasChanged ||= !isSame(span, ownPress.carried.span);
  preview(ownPress.carried, span);
  requestAnimationFrame((next) => follow(ownPress, now, next));
}

/** Scrolling waits, and then starts slowly, so that passing the edge or letting go near it changes no time. */
function scrollAtEdge(ownPress, now, elapsed) {
  const [{ y }, { top, bottom }] = [ownPress.at, scroller().getBoundingClientRect()];
  const way = y < top ? 0 : (y > bottom - SCROLL_PIXELS) - (y < top + SCROLL_PIXELS);
  ownPress.scrollsSince = way ? (ownPress.scrollsSince ?? now + SCROLL_WAIT_MS) : null;
  if (!way || now < ownPress.scrollsSince) return;
  const pixelsPerMs = Math.min(0.05 + (now - ownPress.scrollsSince) / 5000, 0.35);
  scroller().scrollTop += way * Math.ceil(pixelsPerMs * Math.min(elapsed, 50));
}

/** Resting on a day's tab turns to that day, and at a side of the grid to the days before or after. */
function turn(ownPress, now) {
  const [{ x }, { left, right }] = [ownPress.at, $(".grid").getBoundingClientRect()];
  const beside = x < left + TURN_PIXELS ? shownDays()[0] - DAY : x > right - TURN_PIXELS ? shownDays().at(-1) + DAY : null;
  const day = placeAt(ownPress.at).head ?? beside;
  if (ownPress.turning?.day !== day) ownPress.turning = { day, since: now };
  if (day === null || now - ownPress.turning.since < TURN_MS) return;
  ownPress.turning = null;
  showDay(day);
}

function up(event) {
  if (event.pointerId !== press?.pointerId) return;
  const { state, carried, isMouse, hasChanged } = press;
  const span = state === "dragging" && spanNow(press);
  release();
  if (state === "waiting") return;
  // A mouse that slipped a few pixels without changing the span was meant as a click, so that click goes through.
  if (!isMouse || state === "cancelled" || hasChanged || !isSame(span, carried.span)) swallowClick();
  if (state === "dragging") drop(carried, span);
}

/** A browser follows a drop with a click, which would open the editor. For a touch, cancelling `touchend` prevents it. */
function swallowClick() {
  const swallow = (event) => {
    if (event.cancelable) event.preventDefault();
    if (event.type === "click") event.stopImmediatePropagation();
  };
  const listening = new AbortController();
  for (const type of ["click", "touchend"]) addEventListener(type, swallow, { capture: true, signal: listening.signal });
  setTimeout(() => listening.abort());
}

function release() {
  clearTimeout(press.timer);
  press.listening.abort();
  press = null;
  document.body.classList.remove("dragging");
}

function stop() {
  if (press?.state === "dragging") cancel();
  if (press) release();
}

function onKey(event) {
  if (press?.state !== "dragging") return;
  if (event.key === "Escape") {
    press.state = "cancelled";
    cancel();
  }
  if (!["j", "k"].includes(event.key)) event.stopImmediatePropagation(); // j and k still turn to other days during a drag.
}

export function startDragPointer() {
  const calendar = $(".calendar");
  calendar.addEventListener("pointerdown", down);
  // Safari lets a touch be kept from scrolling only if someone was listening before it began.
  calendar.addEventListener("touchmove", keepStill, { passive: false });
  calendar.addEventListener("contextmenu", (event) => (press && !press.isMouse ? event.preventDefault() : stop()));
  addEventListener("pointermove", move);
  addEventListener("pointerup", up);
  addEventListener("pointercancel", stop);
  addEventListener("blur", stop);
  addEventListener("keydown", onKey, { capture: true });
}
