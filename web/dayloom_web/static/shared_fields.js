// The Reminders and Links fields. Each keeps its value in one hidden field, which is all that the form sends.

import { $, $$, on } from "./dom.js";

/** The chosen times move to the front, and one empty list follows them. */
function chooseReminders(field) {
  const lists = $$("select", field);
  const isTime = (value) => value !== "" && value !== "-1";
  const chosen = lists[0].value === "-1" ? ["-1"] : [...new Set(lists.map((each) => each.value).filter(isTime))];
  $("input", field).value = chosen.join(" ");
  for (const [index, list] of lists.entries()) {
    list.value = chosen[index] ?? "";
    list.hidden = index > chosen.filter(isTime).length;
  }
  if (!document.activeElement.checkVisibility()) lists.findLast((each) => !each.hidden).focus();
}

const linksOf = (field) => $("[name=links]", field).value.split(" ").filter(Boolean);

function offerLinks(field) {
  const q = $("[type=search]", field).value.trim();
  const query = new URLSearchParams({ q, besides: [field.dataset.self, ...linksOf(field)].join(" ") });
  for (const part of $$(".offers live-part", field)) part.setAttribute("src", q && `/page/${part.dataset.service}/linkable?${query}`);
}

/** `link` is the one that came or went. */
function setLinks(field, links, link) {
  $("[name=links]", field).value = links.join(" ");
  const part = $(`[data-kind=${link.split(":")[0]}]`, field);
  part.setAttribute("src", `/page/${part.dataset.service}/linked?${new URLSearchParams({ links: links.join(" ") })}`);
  Object.assign($("[type=search]", field), { value: "" }).focus();
  offerLinks(field);
}

/** Enter goes to the first offer, and does not save. Escape takes the words back before it closes the editor. */
function pressInSearch(event) {
  const field = event.target.closest?.(".links");
  if (!field || event.isComposing || event.ctrlKey || event.metaKey) return;
  const search = $("[type=search]", field);
  if (event.key === "Escape" && search.value) {
    Object.assign(search, { value: "" }).focus();
    offerLinks(field);
  } else if (event.target === search && ["Enter", "ArrowDown"].includes(event.key)) {
    $("[data-link]", field)?.focus();
  } else return;
  event.preventDefault();
  event.stopPropagation();
}

export function startSharedFields() {
  on("input", ".reminders", chooseReminders);
  let typing;
  on("input", ".links", (field) => {
    clearTimeout(typing);
    typing = setTimeout(offerLinks, 120, field);
  });
  on("click", "[data-link]", (button) => {
    const field = button.closest(".links");
    setLinks(field, [...new Set([...linksOf(field), button.dataset.link])], button.dataset.link);
  });
  on("click", "[data-unlink]", (button) => {
    const [field, link] = [button.closest(".links"), button.dataset.unlink];
    setLinks(field, linksOf(field).filter((each) => each !== link), link);
    button.closest("li").remove();
  });
  addEventListener("keydown", pressInSearch, { capture: true });
}
