// `<live-part src="/page/…">`: a view inside a form. It loads by itself, so the form never waits for another service.

import { paragraph, parse, patch } from "./dom.js";
import { getHtml } from "./server.js";

class LivePart extends HTMLElement {
  static observedAttributes = ["src"];
  #request;

  connectedCallback() {
    if (!this.#request) this.load();
  }

  attributeChangedCallback() {
    if (this.isConnected) this.load();
  }

  disconnectedCallback() {
    this.#request?.abort();
  }

  /** If loading fails, the part shows the text of its `data-failed`. */
  async load() {
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    const url = this.getAttribute("src");
    this.toggleAttribute("data-loading", true);
    const result = url ? await getHtml(url, signal) : { success: true, html: "" };
    if (signal.aborted) return;
    this.toggleAttribute("data-loading", false);
    patch(this, result.success ? parse(result.html) : { childNodes: [paragraph(this.dataset.failed ?? "", "quiet")] });
  }
}

export function startLiveParts() {
  customElements.define("live-part", LivePart);
  // A browser has few connections, and a frozen service must not keep them.
  const stop = ({ target }) => target.open || target.querySelectorAll("live-part").forEach((each) => each.disconnectedCallback());
  addEventListener("close", stop, { capture: true });
}
