// What follows a move to another address: a field that takes the focus, and a heading that is scrolled to.

import { $ } from "./dom.js";

const scrollToHeading = () => requestAnimationFrame(() => $(".reader scroll-here")?.scrollIntoView());

/** A note's reader puts this element in the heading that `[[Plan#Costs]]` names. */
class ScrollHere extends HTMLElement {
  connectedCallback() {
    scrollToHeading();
  }
}

function followed({ target }) {
  const link = target.closest?.("a[href^='/']");
  if (!link || link.href !== location.href) return;
  if (link.dataset.focus) $(link.dataset.focus).focus();
  if (link.pathname === "/search" && "tab" in link.dataset) {
    $("#search input").focus();
    $("#search input").select();
  }
  if (link.closest(".prose")) scrollToHeading(); // A link to the note that is open causes no redraw, and so no scroll.
}

/** A new note starts in the folder that is open. */
function aimNewNote() {
  const folder = location.pathname === "/notes" && new URLSearchParams(location.search).get("folder");
  $("#new-note").dataset.open = `/page/notes/editor${folder ? `?${new URLSearchParams({ folder })}` : ""}`;
}

export function startArrivals() {
  customElements.define("scroll-here", ScrollHere);
  addEventListener("click", followed); // The window hears a click after the document, so the view is showing by then.
  addEventListener("navigated", aimNewNote);
}
