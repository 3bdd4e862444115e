// Shows the state that live.py streams: what has changed, is down or waits, and whether this browser is still signed in.

import { followChanges } from "./chat.js";
import { $, $$, paragraph, patch } from "./dom.js";
import { hasEdits } from "./editor.js";
import { forget, keepUp, wayToCopy } from "./keeping.js";
import { eraseCopy } from "./kept.js";
import { followSettings } from "./preferences.js";
import { hasUnsent } from "./quick_add.js";
import { showNotices } from "./reminders.js";
import { UNREACHABLE } from "./server.js";
import { startStream } from "./stream.js";
import { refresh, showTitle } from "./views.js";

/** Going to the sign-in form would lose typing, so a tab with some is only covered. */
function signedOut() {
  forget();
  const hasTyping = hasEdits() || hasUnsent() || $$(".quick-add input, #composer textarea").some((each) => each.value);
  if (!hasTyping) location.replace(`/sign-in?${new URLSearchParams({ back: location.pathname + location.search })}`);
  else if (!$("#signed-out").open) $("#signed-out").showModal();
}

function showDown(lines) {
  patch($("#down"), { childNodes: lines.map((text) => paragraph(text)) });
}

function unreachable() {
  const line = paragraph(UNREACHABLE);
  line.append(...wayToCopy());
  patch($("#down"), { childNodes: [line] });
  $("#chat-loading").hidden = true;
  keepUp(null);
}

/** Unsent tasks stay, since the address may come back. */
function moved() {
  showDown(["Dayloom is no longer at this address."]);
  keepUp(null);
  eraseCopy();
}

function showWaiting(count) {
  const badge = $("#waiting-count");
  badge.hidden = !count;
  badge.textContent = count || "";
  badge.parentElement.ariaLabel = count ? `Activity ${count} waiting for approval` : null;
  showTitle();
}

function showState(state) {
  $("#signed-out").close();
  showDown(state.down);
  showNotices(state.notices);
  showWaiting(state.waiting);
  if (state.empty !== null) $("#welcome").hidden = !state.empty;
  $("#chat-loading").hidden = !state.chat_loading;
  refresh({ stamps: state.stamps });
  keepUp(state.stamps);
  followSettings(state.settings);
}

export function startLive() {
  $("#signed-out").addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());
  startStream((news) => {
    $("[action='/sign-out'] button").disabled = !news.state; // Only Dayloom can end a sign-in.
    followChanges(news.state?.stamps ?? null);
    if (news.state) showState(news.state);
    else if (news.signedOut) signedOut();
    else if (news.moved) moved();
    else unreachable();
  });
}
