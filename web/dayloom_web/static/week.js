// The time grid.

import { $, $$, on } from "./dom.js";
import { openEditor } from "./editor.js";

const SLOTS = 48;

function scrollToTheDay() {
  const hours = $("#hours");
  const minuteOf = (element) => Number(element.style.getPropertyValue("--top"));
  const perMinute = hours.scrollHeight / (24 * 60);
  // What runs on from the night before starts at 0, and is no reason to show the small hours.
  const morning = Math.min(8 * 60, ...$$(".working, .event", hours).map(minuteOf).filter(Boolean)) - 15;
  const now = $("#now") ? minuteOf($("#now")) : 0;
  hours.scrollTop = Math.max(morning * perMinute, (now + 90) * perMinute - hours.clientHeight);
}

export function startWeek() {
  on("drawn", ".week", scrollToTheDay);
  on("click", "[data-slots]", (day, event) => {
    if (event.target.closest(".event")) return;
    const { top, height } = day.getBoundingClientRect();
    openEditor(`${day.dataset.slots}&slot=${Math.floor(((event.clientY - top) / height) * SLOTS)}`);
  });
}
