// Requests to the agent process. A failure has the same shape whether it came from there or from the network.

export const UNREACHABLE = "Dayloom is not answering. This page will carry on once it is back.";
const NO_CONNECTION = { success: false, code: "connection_error", error: UNREACHABLE };
const UNANSWERED = "Dayloom did not answer, so this may not be saved. Try again: it will not be done twice.";

// Signing in ends at an address that has the key. The cookie alone opens nothing, since other ports are sent it too.
if (location.hash.startsWith("#key=")) {
  localStorage.setItem("dayloom-key", location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname + location.search);
}

let [older, newer] = [new AbortController(), new AbortController()];

/** While Dayloom hangs, this is called again and again. Each call ends the requests that began before the last one. */
export function giveUpWaiting() {
  older.abort();
  [older, newer] = [newer, new AbortController()];
}

const unlessHung = (signal) => AbortSignal.any([newer.signal, signal].filter(Boolean));

export function request(url, options = {}) {
  return fetch(url, { ...options, headers: { ...options.headers, "Dayloom-Key": localStorage.getItem("dayloom-key") ?? "" } });
}

export async function failureOf(response) {
  return response.json().catch(() => NO_CONNECTION);
}

/** Gives `{success, html}`, or a failure. */
export async function getHtml(url, signal) {
  try {
    const response = await request(url, { signal: unlessHung(signal) });
    return response.ok ? { success: true, html: await response.text() } : await failureOf(response);
  } catch {
    return NO_CONNECTION;
  }
}

/** The lines of a response, each as it arrives. */
export async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

/** `more` is the rest of a `Form`, in forms.py. */
export function send(url, values, more = {}, signal) {
  const body = JSON.stringify({ values, ...more });
  return request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal: unlessHung(signal) });
}

export async function post(url, values, more, signal) {
  try {
    return await (await send(url, values, more, signal)).json();
  } catch {
    return { success: false, code: "connection_error", outcome: "unknown", error: UNANSWERED };
  }
}
