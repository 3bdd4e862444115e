// What a write did, with its Undo.

import { $, on, paragraph } from "./dom.js";
import { keepingFocus } from "./focus.js";

const SHOWN_MS = 20_000;
const MOST_WARNINGS = 3;
const MOST_OF_SCREEN = 0.45;

export const dismiss = (element) => keepingFocus(() => element?.remove());

export function toast(result) {
  const element = $("#toast").content.firstElementChild.cloneNode(true);
  const undo = $("[data-post]", element);
  $("p", element).textContent = result.message ?? result.error;
  element.classList.toggle("failed", !result.success);
  const warnings = [...(result.warnings ?? [])];
  const rest = warnings.splice(MOST_WARNINGS);
  if (rest.length) warnings.push(`And ${rest.length} more.`);
  $("p", element).after(...warnings.map((text) => paragraph(text, "warning")));
  if (result.button) {
    undo.textContent = result.button.label;
    undo.dataset.values = JSON.stringify(result.button.values);
    if (result.button.values.redo) delete undo.dataset.key; // Pressing the key again goes further back.
  } else {
    undo.remove();
  }
  $("#toasts").prepend(element);
  $("#toasts").scrollTop = 0;
  const timer = setInterval(() => {
    if (element.matches(":hover, :focus-within, :has([aria-busy])") || document.hidden) return;
    element.remove();
    clearInterval(timer);
  }, SHOWN_MS);
}

/** Two rows show whole, or one if they are tall. The older ones are reached by scrolling. */
function fit() {
  const area = $("#toasts");
  const rows = Map.groupBy(area.children, (each) => each.offsetTop);
  const [first, second] = [...rows].map(([top, row]) => top + Math.max(...row.map((each) => each.offsetHeight)));
  area.style.setProperty("--whole", `${(second < innerHeight * MOST_OF_SCREEN ? second : first) + 1 || 0}px`);
}

export function startToasts() {
  new MutationObserver(fit).observe($("#toasts"), { childList: true });
  addEventListener("resize", fit);
  on("click", "[data-dismiss]", (button) => dismiss(button.closest(".toast")));
}
