// Reminders and other messages at the top of the page. Each stays until it is dismissed, in any tab, or is of no more use.

import { $, on, patch } from "./dom.js";

const KEY = "dismissed";
const MOST_REMEMBERED = 2000;
let notices = [];

const dismissed = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

export function showNotices(latest = notices) {
  notices = latest;
  const gone = new Set(dismissed());
  const rows = notices
    .filter((each) => !each.keys.every((key) => gone.has(key)))
    .map((each) => {
      const row = $("#reminder").content.firstElementChild.cloneNode(true);
      $("span", row).textContent = each.text;
      $("button", row).dataset.dismissNotice = JSON.stringify(each.keys);
      return row;
    });
  patch($("#reminders"), { childNodes: rows });
}

export function startNotices() {
  on("click", "[data-dismiss-notice]", (button) => {
    const keys = JSON.parse(button.dataset.dismissNotice);
    localStorage.setItem(KEY, JSON.stringify([...dismissed().slice(-MOST_REMEMBERED), ...keys]));
    showNotices();
  });
}
