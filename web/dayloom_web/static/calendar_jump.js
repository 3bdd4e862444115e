// Going to a date, which is typed or picked from a small month.

import { $, on, paragraph, parse, patch } from "./dom.js";
import { getHtml } from "./server.js";

let request;

/** Draws the month of a date in words. Gives that date's link, if it was understood and is still wanted. */
async function showMonth(date) {
  request?.abort();
  const { signal } = (request = new AbortController());
  const params = new URLSearchParams(location.search);
  if (date.trim()) params.set("date", date);
  const result = await getHtml(`/page/dates/picker?${params}`, signal);
  if (signal.aborted || !$("#jump").open) return null;
  patch($("#picker"), result.success ? parse(result.html) : { childNodes: [paragraph(result.error)] });
  return $("#picker .chosen");
}

export function startJump() {
  const field = $("#jump input");
  on("click", "#jump-button", () => {
    field.value = "";
    $("#jump").showModal();
    showMonth("");
  });
  on("input", "#jump input", () => showMonth(field.value));
  on("click", "[data-month]", (button) => showMonth(button.dataset.month));
  on("submit", "#jump form", async (_, event) => {
    event.preventDefault();
    (await showMonth(field.value))?.click();
  });
}
