// The chat. Each tab remembers the name of its conversation, a new one takes the latest, and agent.db holds the rest.
//
// A message has an id, which is stored with its exchange, so Dayloom takes it once however often it is sent.
// A typed one is kept in this browser until the conversation shows it.

import { $, $$, on, paragraph, parse, patch } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { keepMessage, keptMessage } from "./kept.js";
import { failureOf, getHtml, linesOf, post, send } from "./server.js";
import { toast } from "./toasts.js";
import { refresh } from "./views.js";
import { newChangeId } from "./writes.js";

const KEY = "dayloom-conversation";
const FOLLOW_MS = 500;
const SETTLE_MS = 3000;
const UNSENT = "Dayloom did not answer. Send it again: it will not be done twice.";
const LOST = "The connection was lost. What was done will show here once Dayloom is back.";
const OVERTAKEN = "Your earlier message had arrived after all, so this one was not sent. Check it, and send it again.";
const panel = $("#chat");
const toggle = $("#chat-toggle");
const log = $("#log");
const box = $("#composer textarea");
const promised = new Map(); // The ids of messages that the user was told to send again, by what they say.
let conversation = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
let unsure = keptMessage(conversation); // The typed message that the conversation does not show yet: `{id, text}`.
let bubble; // Stands for the latest message at the end of the log, until its exchange does.
let turning; // While this tab sends a message: settles once the server has it, and so can stop it.
let looking; // While the stored conversation is being read, this stops that.
let isStale = true;
let drawnAt; // The services' stamps, which an undo anywhere changes.
let atEnd = true;

const isBusy = () => panel.classList.contains("busy");
const mustWait = () => isBusy() || bubble?.ariaBusy; // After a reload, the kept message is looked for first.
const exchangeOf = (id) => $(`[data-message="${id}"]`, log);
const requestOf = (exchange) => exchange && $(".request", exchange).textContent;
const setBusy = (busy) => keepingFocus(() => panel.classList.toggle("busy", busy));

/** Change the log, and follow it down unless the user has scrolled up to read. */
function following(change = () => {}) {
  keepingFocus(change);
  if (atEnd) log.scrollTop = log.scrollHeight;
}

function setConversation(name) {
  conversation = name;
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, name);
}

function setUnsure(message) {
  keepMessage(conversation, (unsure = message));
}

function giveBack(text) {
  if (!`${box.value}\n`.startsWith(`${text}\n`)) box.value = [text, box.value].filter(Boolean).join("\n");
}

function takeBack(text) {
  if (`${box.value}\n`.startsWith(`${text}\n`)) box.value = box.value.slice(text.length + 1);
}

function showBubble({ id, text }) {
  bubble?.remove();
  bubble = $("#live-exchange").content.firstElementChild.cloneNode(true);
  bubble.dataset.id = id;
  $(".request", bubble).textContent = text;
  atEnd = true;
  following(() => log.append(bubble));
}

function fail(why) {
  following(() => $(".draft, .failed", bubble).replaceWith(paragraph(why, "reply failed")));
  bubble.ariaBusy = null;
}

function draw(event) {
  if (event.type === "text") $(".draft", bubble).append(event.text);
  if (event.type === "retract") $(".draft", bubble).replaceChildren();
  if (event.type === "step") {
    $(".running", bubble)?.remove();
    $(".calls", bubble).append(parse(event.html));
    refresh({ everything: true });
  }
  if (event.type === "exchange") {
    bubble.replaceWith(parse(event.html));
    bubble = null;
  }
}

/** Send a message, and draw what comes of it. Gives the last event. Its type is `unanswered` if there was no answer. */
async function deliver(values, id) {
  let last = { type: "unanswered" };
  try {
    const response = await (turning = send("/page/chat/turn", { conversation, ...values }, { change_id: id }));
    if (!response.ok) {
      const { code, error } = await failureOf(response);
      return code === "connection_error" ? last : { type: "error", text: error };
    }
    last = { type: "begun" };
    for await (const line of linesOf(response)) following(() => draw((last = JSON.parse(line))));
  } catch {
    // The last event tells how far it got.
  }
  return last;
}

async function turn(text, { undo = "", isTyped = false } = {}) {
  isStale = Boolean(conversation) && (isStale || Boolean(looking));
  stopLooking();
  setBusy(true);
  setConversation(conversation || `web-${crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0")}`);
  const question = $(".answers")?.dataset.question ?? "";
  const said = JSON.stringify(isTyped ? text : [text, undo, question]);
  // A message that was edited keeps its id too, so that of two wordings only one is ever done.
  const id = (isTyped && unsure?.id) || promised.get(said) || newChangeId();
  if (isTyped) setUnsure({ id, text });
  showBubble({ id, text });
  const last = await deliver({ text, undo, question }, id);
  if (["exchange", "repeated"].includes(last.type)) promised.clear();
  if (last.type === "exchange") {
    settle();
    if (isStale || undo || question) await follow(); // An undo or an answer changes earlier exchanges.
  } else if (last.type === "error") {
    await look(); // Another tab may have added to the conversation.
    if (bubble) leaveUnsent(last.text);
  } else {
    if (last.type !== "unanswered") {
      if (last.type !== "repeated") fail(LOST);
      await follow({ untilBack: true });
    }
    if (bubble && last.type !== "repeated") promised.set(said, id);
    if (bubble) leaveUnsent(UNSENT);
    else if (last.type === "repeated") toast({ success: true, message: last.text });
  }
  turning = null;
  setBusy(false);
  refresh({ everything: true });
}

/** Say why the bubble's message is not in the conversation, and put it back in the box if it was typed. */
function leaveUnsent(why) {
  fail(why);
  if (unsure?.id !== bubble.dataset.id) return;
  giveBack(unsure.text);
  unsure.isInBox = true;
  settle();
}

/** Once the conversation shows the unsure message, the box holds only what is still to be done. */
function settle() {
  const exchange = unsure && exchangeOf(unsure.id);
  if (!exchange) return;
  const wasInVain = "inVain" in exchange.dataset;
  if (unsure.isInBox && !wasInVain) takeBack(requestOf(exchange));
  if (requestOf(exchange) !== unsure.text) {
    if (!unsure.isInBox) return;
    if (bubble?.dataset.id === unsure.id) fail(OVERTAKEN);
    promised.clear();
  } else if (exchange.ariaBusy) {
    unsure.isInBox = false;
    return;
  } else if (wasInVain) {
    giveBack(unsure.text);
    promised.clear();
  }
  setUnsure(null);
}

function stopLooking() {
  looking?.abort();
  looking = null;
}

/** Show the stored conversation. Gives `running` if a turn is, `away` if Dayloom is, or `stopped`. */
async function look() {
  const { signal } = (looking = new AbortController());
  isStale = false;
  const result = await getHtml(`/page/chat/transcript?${new URLSearchParams({ conversation })}`, signal);
  if (signal.aborted) return "stopped";
  looking = null;
  if (result.code === "connection_error") {
    isStale = true;
    return "away";
  }
  if (!result.success) return void (log.firstChild || log.append(paragraph(result.error, "reply failed")));
  const content = parse(result.html);
  const isRunning = $("[aria-busy]", content);
  const hasArrived = bubble && $(`[data-message="${bubble.dataset.id}"]`, content);
  following(() => {
    bubble?.remove();
    patch(log, content);
    if (hasArrived && (unsure?.id !== bubble.dataset.id || requestOf(exchangeOf(unsure.id)) === unsure.text)) bubble = null;
    if (bubble) log.append(bubble);
  });
  settle();
  return isRunning && "running";
}

/** Look until no turn is running. Gives whether it got that far. */
async function follow({ untilBack = false } = {}) {
  for (let state; (state = await look()); ) {
    if (state === "stopped") return false;
    if (state === "away" && !untilBack) break;
    setBusy(true);
    untilBack = true;
    await new Promise((wake) => setTimeout(wake, FOLLOW_MS));
  }
  return true;
}

/** If this is no time for it, the log stays stale, and is caught up soon. */
async function catchUp() {
  isStale = true;
  const isOutOfSight = log.firstChild && !log.checkVisibility();
  if (!conversation || !panel.dataset.model || isBusy() || looking || isOutOfSight || !(await follow())) return;
  setBusy(false);
  if (bubble?.ariaBusy) leaveUnsent(UNSENT); // The page was closed while it was on its way.
}

/** `stamps` come from live.py, and are null while Dayloom is away. */
export function followChanges(stamps) {
  const before = drawnAt;
  drawnAt = stamps && `${stamps.tasks} ${stamps.calendar} ${stamps.notes}`;
  const isBack = before === null;
  if (drawnAt && drawnAt !== before && (isBack || (before && (unsure || $(".changed, .undone", log))))) catchUp();
}

function showPanel(open) {
  document.body.classList.toggle("chat-open", open);
  toggle.ariaExpanded = open;
}

function begin() {
  // With no model there is nothing to chat with, so the week gets the room.
  showPanel((localStorage.getItem("dayloom-chat") ?? (panel.dataset.model ? "open" : "closed")) === "open");
  catchUp();
}

/** Turn the chat on with this model, or off with none. */
export function showModel(name) {
  if (panel.dataset.model === (name ?? "")) return;
  panel.dataset.model = $(".model", panel).textContent = name ?? "";
  begin();
}

export function startChat() {
  toggle.addEventListener("click", () => {
    showPanel(toggle.ariaExpanded !== "true");
    localStorage.setItem("dayloom-chat", toggle.ariaExpanded === "true" ? "open" : "closed");
  });
  if (conversation) sessionStorage.setItem(KEY, conversation);
  if (unsure) showBubble(unsure);
  begin();
  addEventListener("focus", catchUp); // Another tab may have added to the conversation.
  // Keep asking what became of a write with an unknown outcome, and catch up on what came during a turn.
  setInterval(() => !document.hidden && (isStale || $(".call.unknown", log)) && catchUp(), SETTLE_MS);
  log.addEventListener("scroll", () => {
    if (log.clientHeight) atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  });
  // A hidden log is neither redrawn nor scrolled, so this waits until it shows.
  new ResizeObserver(() => {
    following();
    if (isStale) catchUp();
  }).observe(log);
  on("submit", "#composer", (_, event) => {
    event.preventDefault();
    const text = box.value;
    if (mustWait() || !text.trim()) return;
    box.value = "";
    box.focus();
    turn(text, { isTyped: true });
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.requestSubmit();
  });
  on("click", "[data-say], [data-undo]", ({ dataset }) => {
    if (mustWait()) return;
    log.focus(); // The button is about to be removed, and would take the focus with it.
    turn(dataset.say ?? "Undo", { undo: dataset.undo });
  });
  on("click", "#stop", async () => {
    await turning?.catch(() => {});
    post("/page/chat/stop", { conversation });
  });
  on("click", "#new-chat", () => {
    if (mustWait()) return;
    stopLooking();
    if (unsure?.isInBox) takeBack(unsure.text); // Its id counts only in its own conversation.
    setUnsure((bubble = null));
    promised.clear();
    setConversation("");
    log.replaceChildren();
    box.focus();
  });
}
