// The grid as a drag sees it. Elements are looked up afresh each time, since a redraw may come at any moment.

import { $, $$ } from "./dom.js";
import { DAY, MINUTE, dayOf, dayText, hoursWords, isBar, lastDay, readTime } from "./drag_spans.js";
import { go } from "./views.js";

const SHORTEST_MARK = 15;

const cells = (selector) => $$(`.grid ${selector}[data-day]`).filter((each) => each.checkVisibility());
const dayOfCell = (cell) => readTime(cell.dataset.day);
const heads = () => $$(".grid .head");
const dayOfHead = (head) => readTime(head.dataset.date);

export const isMonth = () => Boolean($("#month"));
export const scroller = () => $("#hours, #month-rows");
export const shownDays = () => cells(".cell").map(dayOfCell);

/** Turn to a day, unless it is showing. */
export function showDay(day) {
  if (shownDays().includes(day)) return;
  const params = new URLSearchParams(location.search);
  params.set("date", dayText(day));
  return go(`/?${params}`, { replace: true });
}

function distance(cell, x, y) {
  const { left, right, top, bottom } = cell.getBoundingClientRect();
  return Math.max(left - x, x - right, 0) + Math.max(top - y, y - bottom, 0);
}

/** The place at a point. There is none beside or above the grid, or over the tray, so a drop there does nothing. */
export function placeAt({ x, y }) {
  const grid = $(".grid")?.getBoundingClientRect();
  if (!grid || x < grid.left || x > grid.right || y < grid.top || distance($("#tray"), x, y) === 0) return null;
  const { top, bottom } = scroller().getBoundingClientRect();
  const seenY = Math.min(Math.max(y, top), bottom);
  const [cell] = cells(isMonth() ? ".cell" : ".day").sort((a, b) => distance(a, x, seenY) - distance(b, x, seenY));
  if (!cell) return null;
  const day = dayOfCell(cell);
  if (isMonth()) return { day, inHours: false };
  const column = cell.getBoundingClientRect();
  const time = day + Math.min(((seenY - column.top) / column.height) * DAY, DAY - 1);
  const head = heads().find((each) => each.checkVisibility() && distance(each, x, y) === 0);
  return { day, time, inHours: y >= top, head: head && dayOfHead(head) };
}

export function clearPreview() {
  for (const mark of $$(".grid mark")) mark.remove();
  for (const element of $$(".lifted, .aimed")) element.classList.remove("lifted", "aimed");
}

/** Mark where a span would lie, in each day that it touches. Gives the marks. */
export function drawPreview(span, { title, record, color }, hasHours) {
  clearPreview();
  heads().find((each) => dayOfHead(each) === dayOf(span.start))?.classList.add("aimed");
  for (const element of record ? $$(`[data-record="${record}"]`) : []) element.classList.add("lifted");
  const touched = (cell) => dayOfCell(cell) >= dayOf(span.start) && dayOfCell(cell) <= lastDay(span);
  return cells(isMonth() || isBar(span) || !hasHours ? ".cell" : ".day")
    .filter(touched)
    .map((cell, index) => {
      const mark = Object.assign(document.createElement("mark"), { ariaHidden: "true" });
      const [top, bottom] = [span.start, span.end].map((time) => Math.min(Math.max(time - dayOfCell(cell), 0), DAY) / MINUTE);
      const vars = { top, bottom: Math.max(bottom, top + SHORTEST_MARK), color };
      for (const [name, value] of Object.entries(vars)) mark.style.setProperty(`--${name}`, value ?? "");
      if (!index) mark.textContent = hasHours ? `${hoursWords(span)} ${title}` : title;
      return cell.appendChild(mark);
    });
}
