// One stream of server-sent events for all of a browser's tabs, since a browser allows a site only six connections.
// The tab that was last brought to the front holds it, and passes each event on. A tab in the background may be frozen.

import { failureOf, giveUpWaiting, linesOf, request } from "./server.js";

const RETRY_MS = 1000;
const PATIENCE_MS = 4000; // For the first answer. The stream is left to go on trying, since the line may only be slow.
const SILENCE_MS = 7000; // More than two of the server's heartbeats.
const tabs = new BroadcastChannel("dayloom-live");
let deliver;
let held; // Ends this tab's stream, if it holds one.
let latestClaim = 0;
let heardAt;
let stateAt = Date.now();
let isUnreachable = false;

function hear(news) {
  heardAt = Date.now();
  if (news.state) stateAt = heardAt;
  isUnreachable = news.unreachable;
  deliver(news);
}

function share(news) {
  tabs.postMessage({ news });
  hear(news);
}

async function listen(signal) {
  while (!signal.aborted) {
    let news = { unreachable: true };
    const late = setTimeout(() => news && !signal.aborted && share(news), PATIENCE_MS);
    try {
      const response = await request("/page/events", { signal });
      if (response.status === 401) news = { signedOut: true };
      if (response.status === 403 && (await failureOf(response)).reason === "unknown_host") news = { moved: true };
      for await (const line of response.ok ? linesOf(response) : []) {
        if (!line.startsWith("data: ")) continue;
        news = null;
        share({ state: JSON.parse(line.slice("data: ".length)) });
      }
    } catch {
      // The stream broke or never opened. If it sent nothing, `news` still says that Dayloom is unreachable.
    }
    clearTimeout(late);
    if (news && !signal.aborted) share(news);
    await new Promise((wake) => setTimeout(wake, news ? RETRY_MS : RETRY_MS / 10));
  }
}

function letGo() {
  held?.abort();
  held = null;
}

/** Of two claims at once the later wins, and chance settles a tie. */
function claim() {
  letGo();
  held = new AbortController();
  heardAt = Date.now();
  latestClaim = Math.max(Date.now(), latestClaim + 1) + Math.random();
  tabs.postMessage({ claim: latestClaim });
  listen(held.signal);
}

/** A stream can be dead without having ended: after a sleep, if its tab is gone without a word, or if Dayloom hangs. */
function watch() {
  if (Math.abs(Date.now() - heardAt) > SILENCE_MS) claim();
  if (isUnreachable && Date.now() - stateAt > SILENCE_MS + PATIENCE_MS) giveUpWaiting();
}

/** `handle` gets `{state}`, `{signedOut}`, `{moved}` or `{unreachable}`. */
export function startStream(handle) {
  deliver = handle;
  tabs.addEventListener("message", ({ data }) => {
    if (data.news) hear(data.news);
    if (data.claim > latestClaim) {
      latestClaim = data.claim;
      letGo();
    }
    if (data.leaving) claim();
  });
  addEventListener("pagehide", () => {
    if (held) tabs.postMessage({ leaving: true });
    letGo();
  });
  addEventListener("pageshow", (event) => event.persisted && claim());
  addEventListener("online", claim);
  document.addEventListener("visibilitychange", () => document.hidden || claim());
  setInterval(watch, 2 * RETRY_MS);
  claim();
}
