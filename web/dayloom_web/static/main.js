import { startArrivals } from "./arrivals.js";
import { startCalendar } from "./calendar.js";
import { startChat } from "./chat.js";
import { startClicks } from "./clicks.js";
import { $, $$, on } from "./dom.js";
import { openEditor, startEditor } from "./editor.js";
import { startFields } from "./fields.js";
import { startFocus } from "./focus.js";
import { startKeeping } from "./keeping.js";
import { startLiveParts } from "./live_part.js";
import { startLive } from "./live.js";
import { startPreferences } from "./preferences.js";
import { startProposals } from "./proposals.js";
import { startQuickAdd } from "./quick_add.js";
import { startNotices } from "./reminders.js";
import { startSettings } from "./settings.js";
import { takeShare } from "./task_entry.js";
import { startToasts } from "./toasts.js";
import { refresh, startViews } from "./views.js";
import { startWrites } from "./writes.js";

const FORM_KEYS = ["n", "e"];

/** The visible control that has a key as its `data-key`. One in the view wins over one outside. */
const controlFor = (key) => [...$$("main [data-key]"), ...$$("[data-key]")].find((each) => each.dataset.key === key && each.checkVisibility());

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("dialog[open]")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = controlFor(event.key);
  // The view that is on its way brings the button, and the one on show would open another day or note.
  const loading = "[data-src][aria-busy]";
  const isEarly = FORM_KEYS.includes(event.key) && (target ? target.closest(loading) : $(`.view:not([hidden]) ${loading}`));
  if (!(target || isEarly) || event.repeat) return;
  event.preventDefault();
  if (isEarly) openEditor(refresh().then(() => controlFor(event.key)?.dataset.open));
  else target.matches("input, textarea") ? target.focus() : target.click();
}

document.addEventListener("keydown", pressKey);
on("click", "#help-button", () => $("#help").showModal());

startClicks();
startFocus();
startToasts();
startNotices();
startWrites();
startEditor();
startProposals();
startQuickAdd();
startFields();
startLiveParts();
startCalendar();
startSettings();
startPreferences();
startArrivals();
startChat();
startKeeping();
startViews();
takeShare($("form.quick-add"));
startLive();
