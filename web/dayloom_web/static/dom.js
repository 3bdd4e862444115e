// Putting the server's HTML on the page without disturbing whoever is using it.

import { keepingFocus } from "./focus.js";

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Only for HTML from the server's templates. Anything else goes in through `textContent`. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export function paragraph(text, className = "") {
  return Object.assign(document.createElement("p"), { textContent: text, className });
}

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export function valuesOf(form) {
  const fields = [...form.elements].filter(({ name, type, checked }) => name && (checked || type !== "radio"));
  return Object.fromEntries(fields.map((each) => [each.name, each.type !== "checkbox" || each.checked ? each.value : ""]));
}

/** Make `root` hold `content`. Elements that stay are kept, and with them the focus and the scroll position. */
export function patch(root, content) {
  keepingFocus(() => patchChildren(root, content));
  // The policy forbids style attributes, so positions arrive as data.
  for (const element of $$("[data-vars]", root)) {
    for (const pair of element.dataset.vars.split(" ")) element.style.setProperty(...`--${pair}`.split(":"));
  }
}

function patchChildren(parent, model) {
  const keyOf = (node) => node.id || node.nodeName;
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const children = [...model.childNodes].map((wanted) => {
    const kept = spare.get(keyOf(wanted))?.shift();
    return kept ? patchNode(kept, wanted) : wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function patchNode(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    // These are set in the browser. The server says only whether a callout starts open.
    if (!["style", "open", "aria-busy"].includes(name) && !model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  node.localName === "live-part" ? node.load() : patchChildren(node, model);
  return node;
}
