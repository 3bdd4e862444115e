// A click must not land on whatever has just moved under the pointer or the focus: by a first click, or by a redraw.

const DOUBLE_MS = 500;
const NEAR_PIXELS = 16;
let press; // The latest press of the pointer or of a key.
let isSecond = false;
let clicked = {};
let mouse; // Where the mouse rests, and when a redraw last put another button there.

const isNear = (event) => Math.hypot(event.x - press?.x, event.y - press?.y) < NEAR_PIXELS;
const isSoon = (event) => event.timeStamp - press.timeStamp < DOUBLE_MS;

/** What an event is aimed at. A redraw may give the same element another job. */
function aim({ target }) {
  const control = target.closest("a, button, summary, label, input") ?? target;
  return { control, job: JSON.stringify({ ...control.dataset }) };
}

function isStray({ control, job }) {
  if (!isSecond || control === clicked.control) return isSecond && job !== clicked.job;
  if (!press?.key) return true;
  // A key goes astray only if the page has moved the focus, by taking the control away or by opening a dialog.
  return !clicked.control?.checkVisibility() || clicked.control.closest("dialog") !== control.closest("dialog");
}

/** Make a change to the page, and note if it puts another button that writes under the mouse. */
export function watchingTheMouse(change) {
  const under = () => mouse && document.elementFromPoint(mouse.x, mouse.y)?.closest("[data-post]")?.dataset.values;
  const before = under();
  change();
  if (under() && under() !== before) mouse.swappedAt = performance.now();
}

function check(event) {
  const isSwapped = event.detail > 0 && performance.now() - mouse?.swappedAt < DOUBLE_MS;
  if (isSwapped || isStray(aim(event))) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    clicked = aim(event);
  }
  isSecond = false;
}

export function startClicks() {
  const listen = (type, handle) => addEventListener(type, handle, { capture: true });
  listen("pointerdown", (event) => {
    isSecond = isNear(event) && isSoon(event);
    press = event;
  });
  listen("pointerup", (event) => (press = event));
  listen("pointermove", (event) => press?.key || isNear(event) || (press = null));
  listen("pointermove", ({ x, y, pointerType }) => {
    if (!(Math.hypot(x - mouse?.x, y - mouse?.y) < NEAR_PIXELS)) mouse = pointerType === "mouse" ? { x, y } : undefined;
  });
  listen("keydown", (event) => {
    isSecond = ["Enter", " "].includes(event.key) && event.key === press?.key && (event.repeat || isSoon(event));
    press = event;
  });
  listen("mousedown", (event) => isStray(aim(event)) && event.preventDefault()); // A stray press must not move the focus either.
  listen("click", check);
}
