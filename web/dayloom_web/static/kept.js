// All that this browser keeps for times with no connection: a copy in a cache, its age, and the tasks and messages that were typed.

export const CACHE = "dayloom-kept";
const SEEN = "dayloom-kept-seen";
const UNTIL = "dayloom-kept-until"; // When the sign-in ends, by this device's clock.
const TASK = "dayloom-kept-task-"; // Each has an item of its own, so that no tab writes over another's.
const MESSAGE = "dayloom-kept-message-"; // One for each conversation of the chat.

export const markSeen = () => localStorage.setItem(SEEN, Date.now());
export const markEnd = (secondsLeft) => localStorage.setItem(UNTIL, Date.now() + secondsLeft * 1000);
export const hasEnded = () => Date.now() > (localStorage.getItem(UNTIL) ?? Infinity);

/** How old the copy is, such as "3 hours ago". Nothing if there is none. */
export function age() {
  if (!localStorage.getItem(SEEN)) return "";
  const minutes = Math.floor((Date.now() - localStorage.getItem(SEEN)) / 60_000);
  const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
  return minutes < 1 ? "a moment ago" : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}

/** A task is `{key, values, typedAt, lost, refused}`. `lost` names its tries that got no answer. */
export const keptTask = (key) => JSON.parse(localStorage.getItem(key));
export const keptTasks = () => Object.keys(localStorage).filter((key) => key.startsWith(TASK)).sort().map(keptTask);
export const storeTask = (task) => localStorage.setItem(task.key, JSON.stringify(task));
export const dropTask = (task) => localStorage.removeItem(task.key);

export function keepTask(values, typedAt = Date.now()) {
  const key = `${TASK}${Date.now()}-${crypto.randomUUID()}`;
  storeTask({ key, values, typedAt, lost: [] });
  return key;
}

export const keptMessage = (conversation) => JSON.parse(localStorage.getItem(MESSAGE + conversation));

export function keepMessage(conversation, message) {
  if (message) localStorage.setItem(MESSAGE + conversation, JSON.stringify(message));
  else localStorage.removeItem(MESSAGE + conversation);
}

export async function eraseCopy() {
  // A copy that is being stored holds the lock. A page on plain HTTP has neither locks nor a copy.
  await navigator.locks?.request(CACHE, () => caches.delete(CACHE).then(() => localStorage.removeItem(SEEN)));
}

export function erase() {
  Object.keys(localStorage).forEach((key) => key.startsWith(CACHE) && localStorage.removeItem(key));
  return eraseCopy();
}
