// Keeping the focus when what had it is redrawn, moved, hidden or removed.

const AREAS = "[data-src], .view, #chat";
let place; // Where the focus last was, not counting dialogs, toasts and notices, from which it comes back.

const isShown = (element) => element?.checkVisibility({ visibilityProperty: true });
const shown = (root, selector) => [...root.querySelectorAll(selector)].filter(isShown);
const controls = (root, kind) => [...root.querySelectorAll("a, button")].filter((each) => each.classList[0] === kind);

function placeOf(element) {
  const area = element.closest(AREAS) ?? element;
  const kind = element.classList[0];
  return { element, area, kind, record: element.closest("[data-record]")?.dataset.record, index: controls(area, kind).indexOf(element) };
}

/** The element on show that stands for a record, such as `task-3`. */
export const shownRecord = (record) => shown(document, `[data-record="${record}"]`)[0];

/** The focus goes to the first that shows of: the same control, its like in the same record, the next in its list, its area. */
function successor({ element, area, kind, record, index }) {
  if (isShown(element)) return element;
  const row = record && shownRecord(record);
  if (row) return controls(row, kind)[0] ?? row;
  const peers = element.isConnected || index < 0 ? [] : controls(area, kind).filter(isShown);
  return peers[index] ?? peers.at(-1) ?? (isShown(area) ? area : shown(document, ".view, #chat")[0]);
}

/** Make a change to the page. If it takes the focus away, give that to the nearest thing. */
export function keepingFocus(change = () => {}) {
  if (place?.element.isConnected) place = placeOf(place.element);
  change();
  const active = document.activeElement;
  if (!place || document.querySelector("dialog[open]") || (active !== document.body && isShown(active))) return;
  const next = successor(place);
  if (next?.tabIndex < 0) next.tabIndex = -1;
  next?.focus({ preventScroll: true });
}

export function startFocus() {
  addEventListener("focusin", ({ target }) => {
    if (!target.closest("dialog, #toasts, .notices")) place = placeOf(target);
    else place ??= placeOf(document.querySelector(".view:not([hidden])"));
  });
  addEventListener("focusout", ({ target }) =>
    setTimeout(() => {
      const leftOnPurpose = document.activeElement === document.body && target === place?.element && isShown(target);
      if (leftOnPurpose) place = null;
    }),
  );
  addEventListener("close", () => keepingFocus(), { capture: true });
}
