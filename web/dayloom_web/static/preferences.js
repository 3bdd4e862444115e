// Following the stored settings without a reload, telling Dayloom what it cannot find out itself, and travel.

import { showModel } from "./chat.js";
import { $, on } from "./dom.js";
import { post } from "./server.js";
import { refresh } from "./views.js";

const DECLINED = "dayloom-zone-declined";
const SUNDAY_FIRST = ["US", "CA", "MX", "BR", "JP", "KR", "TW", "IL", "IN", "PH", "ZA"]; // For a browser with no week data.
const notice = $("#zone-notice");
const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
let latest;

/** One zone can have several names, such as Asia/Calcutta and Asia/Kolkata, so their clocks are compared. */
function sameZone(one, other) {
  if (one === other) return true;
  try {
    const clocks = [one, other].map((timeZone) => new Intl.DateTimeFormat("en", { timeZone, timeStyle: "short" }));
    const month = 30 * 86_400_000;
    for (let time = 0; time < Date.now() + 12 * month; time += month) {
      if (clocks[0].format(time) !== clocks[1].format(time)) return false;
    }
    return true;
  } catch {
    return false; // The browser does not know Dayloom's zone.
  }
}

function ofThisBrowser() {
  const locale = new Intl.Locale(navigator.language).maximize();
  const firstDay = (locale.getWeekInfo?.() ?? locale.weekInfo)?.firstDay ?? (SUNDAY_FIRST.includes(locale.region) ? 7 : 1);
  const { hour12 } = new Intl.DateTimeFormat(navigator.language, { hour: "numeric" }).resolvedOptions();
  return { timezone: browserZone(), clock: hour12 ? "12h" : "24h", "week-start": { 6: "saturday", 7: "sunday" }[firstDay] ?? "monday" };
}

function offerZone() {
  const { zone, previous_zone, zone_overridden, unknown } = latest;
  const here = browserZone();
  const isBack = previous_zone && sameZone(here, previous_zone);
  if (sameZone(here, zone)) localStorage.removeItem(DECLINED); // The next journey asks again.
  document.body.classList.toggle("in-own-zone", sameZone(here, zone));
  notice.dataset.pair = `${zone} ${here}`;
  notice.hidden = unknown.includes("timezone") || sameZone(here, zone) || localStorage.getItem(DECLINED) === notice.dataset.pair;
  $("#dayloom-zone").textContent = zone;
  $("#browser-zone").textContent = here;
  $("#zone-overridden").textContent = zone_overridden;
  const button = $("[data-post]", notice);
  button.hidden = Boolean(zone_overridden);
  button.textContent = `Switch ${isBack ? "back " : ""}to ${here}`;
  button.dataset.values = JSON.stringify({ name: "timezone", value: isBack ? previous_zone : here });
}

/** `settings` is that part of the state from live.py. */
export function followSettings(settings) {
  const before = latest;
  latest = settings;
  if (before?.stamp === settings.stamp && before.zone === settings.zone) return;
  if (settings.unknown.length) post("/page/preferences/browser", ofThisBrowser());
  document.body.dataset.clock = settings.clock;
  showModel(settings.model);
  offerZone();
  // The regions may have been drawn before the first state, but not before the shell.
  if (settings.stamp !== (before?.stamp ?? document.body.dataset.settings)) refresh({ everything: true });
}

export function startPreferences() {
  on("click", "#keep-zone", () => {
    localStorage.setItem(DECLINED, notice.dataset.pair);
    notice.hidden = true;
  });
  // A laptop's tab stays open through a flight.
  document.addEventListener("visibilitychange", () => latest && offerZone());
}
