// What a drag does to a span: `{start, end, allDay}`, whose end is exclusive.
// Times are the grid's wall clock, as milliseconds reckoned in UTC. Only the server knows zones and clock changes.
// A place on the grid is `{day, time, inHours}`; the month has no `time`.
// Over a day's heading it also has `head`, that day. On a phone the headings are tabs, so it need not be the day shown.

export const MINUTE = 60_000;
export const STEP = 15 * MINUTE;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const readTime = (text) => Date.parse(text.includes("T") ? `${text}Z` : text);
export const timeText = (time) => new Date(time).toISOString().slice(0, 19);
export const dayText = (time) => timeText(time).slice(0, 10);
export const dayOf = (time) => Math.floor(time / DAY) * DAY;
export const lastDay = ({ start, end }) => dayOf(Math.max(start, end - 1));
export const isBar = ({ start, end }) => end - start >= DAY;
export const isSame = (one, other) => ["start", "end", "allDay", "onlyDay"].every((name) => one?.[name] === other?.[name]);

const snapped = (time, round = Math.round) => round(time / STEP) * STEP;
const lasting = (start, length, allDay = false) => ({ start, end: start + length, allDay });

/** A moved time snaps to a quarter hour. One that moves by whole days keeps its minutes. */
const nudged = (time, by) => (snapped(by) % DAY ? snapped(time + by) : time + snapped(by));

export const shifted = (span, by) => lasting(nudged(span.start, by), span.end - span.start, span.allDay);

export function stretched(span, edge, by) {
  const time = nudged(span[edge], by);
  if (time === span[edge]) return span;
  const least = span.allDay ? DAY : STEP;
  return { ...span, [edge]: edge === "end" ? Math.max(time, span.start + least) : Math.min(time, span.end - least) };
}

/** An event that is dragged into the all-day row becomes all-day. A single whole day that is dragged out lasts an hour. */
export function moved(span, from, to) {
  if (to.head !== undefined) return shifted(span, to.head - from.day);
  if (from.inHours) return to.inHours ? shifted(span, to.time - from.time) : lasting(to.day, DAY, true);
  if (to.inHours && span.allDay && span.end - span.start === DAY) return dropped(lasting(0, HOUR), to);
  return shifted(span, to.day - from.day);
}

export const resized = (span, edge, from, to) => stretched(span, edge, from.inHours ? to.time - from.time : to.day - from.day);

/** The span of something that is dragged in from outside the hours. The month and a heading name only a day. */
export function dropped(span, to) {
  const day = to.time === undefined ? to.day : to.head;
  if (day !== undefined) return { ...shifted(span, day - dayOf(span.start)), onlyDay: true };
  return lasting(snapped(to.time, Math.floor), span.end - span.start);
}

/** The span of a new event. A press that has not left its quarter hour gives the usual hour. */
export function drawn(from, to) {
  if (!from.inHours) return lasting(Math.min(from.day, to.day), Math.abs(to.day - from.day) + DAY, true);
  const [first, last] = [from.time, to.time].map((time) => snapped(time, Math.floor)).sort((a, b) => a - b);
  return lasting(first, first === last ? HOUR : Math.max(snapped(Math.max(from.time, to.time)) - first, STEP));
}

const DATES = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", weekday: "short", day: "numeric", month: "short" });
export const dateWords = (time) => DATES.format(time).replace(",", "");
const TWELVE_HOURS = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", timeStyle: "short" });
const clock = (time) => (globalThis.document?.body.dataset.clock === "12h" ? TWELVE_HOURS.format(time).replace(/\s/, " ") : timeText(time).slice(11, 16));

export const hoursWords = (span) => (span.allDay ? "All day" : `${clock(span.start)}–${clock(span.end)}`);

export function spanWords(span) {
  const [first, last] = [span.start, lastDay(span)].map(dateWords);
  if (span.allDay) return first === last ? `${first}, all day` : `${first} – ${last}, all day`;
  if (first === last) return `${first}, ${hoursWords(span)}`;
  return `${first} ${clock(span.start)} – ${dateWords(span.end)} ${clock(span.end)}`;
}
