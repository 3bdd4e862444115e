// Holds the proposals' cards still while they are read, so that Approve never covers a change that has only just come.

import { $, $$, on } from "./dom.js";
import { toast } from "./toasts.js";
import { refresh } from "./views.js";

export function startProposals() {
  const region = $("#proposals");
  const showAll = () => {
    delete region.dataset.query;
    return refresh();
  };
  // A notification names the client, and the number of the last change that it tells of.
  let { proposal: linked, last } = Object.fromEntries(new URLSearchParams(location.search));
  // A card can be longer than the screen. When it goes, the browser would keep the offset, far down the list below it.
  let [cards, isInSight] = [0, false];
  new IntersectionObserver((entries) => (isInSight = entries.at(-1).isIntersecting)).observe(region);
  new MutationObserver(() => {
    if ($$(".proposal", region).length < cards && isInSight) region.closest(".view").scrollTop = 0;
    cards = $$(".proposal", region).length;
    if (linked && $("[data-up-to]", region)) {
      const card = $(`.proposal[data-client="${CSS.escape(linked)}"]`, region);
      if (card && Number(card.dataset.first) <= Number(last)) card.scrollIntoView({ block: "nearest" });
      else toast({ success: true, message: "What that notification told of no longer waits." });
      linked = null;
    }
    const upTo = $("[data-up-to]", region)?.dataset.upTo;
    if (upTo && region.checkVisibility()) region.dataset.query = `up_to=${upTo}`;
    else delete region.dataset.query;
  }).observe(region, { subtree: true, childList: true, attributeFilter: ["data-up-to"] });
  on("click", "[data-show-later]", showAll);
  addEventListener("navigated", () => region.checkVisibility() || delete region.dataset.query);
}
