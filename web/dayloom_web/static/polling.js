// Asking Dayloom what has changed, what is down, and whether this browser is still signed in.

import { $, $$, paragraph, patch } from "./dom.js";
import { hasEdits } from "./editor.js";
import { hasUnsent } from "./quick_add.js";
import { showNotices } from "./reminders.js";
import { UNREACHABLE } from "./server.js";
import { refresh } from "./views.js";

const POLL_MS = 2000;

/** Reloading shows the sign-in form. That would lose typing, so a tab with some is only covered. */
function signedOut() {
  const hasTyping = hasEdits() || hasUnsent() || $$(".quick-add input, #composer textarea").some((each) => each.value);
  if (!hasTyping) location.reload();
  else if (!$("#signed-out").open) $("#signed-out").showModal();
}

async function poll() {
  let down;
  try {
    const response = await fetch("/page/pulse", { signal: AbortSignal.timeout(15_000) });
    if (response.status === 401) return signedOut();
    const state = await response.json();
    down = state.down ?? [state.error];
    if (response.ok) {
      $("#signed-out").close();
      showNotices(state.notices);
      $("#welcome").hidden = !state.empty;
      refresh({ stamps: state.stamps });
    }
  } catch {
    down = [UNREACHABLE];
  }
  patch($("#down"), { childNodes: down.map((text) => paragraph(text)) });
}

export async function startPolling() {
  $("#signed-out").addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());
  for (;;) {
    if (!document.hidden) await poll();
    await new Promise((wake) => {
      setTimeout(wake, POLL_MS);
      document.onvisibilitychange = wake;
    });
  }
}
