/** Building the document. A string child is always a text node, so it is never markup. */

import { grouped, percent } from "./numbers.js";

/** @typedef {Node | string | null | undefined | false} Child */

const PAGE_OF_ITEMS = 40;

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...present(children));
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A user's text, whose direction is its own.
 * @param {string} className @param {Child[]} children
 */
export function userText(className, ...children) {
  return element("span", { className, dir: "auto" }, ...children);
}

/**
 * @param {string} text @param {() => void} onclick
 * @param {Partial<HTMLButtonElement>} [properties] The focus follows a `name` through `refill`.
 */
export function button(text, onclick, properties) {
  return element("button", { type: "button", name: text, onclick, ...properties }, text);
}

/** @param {string} colour */
export function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/**
 * Replace the children. If one had the focus, its namesake or the first heading gets it.
 * @param {HTMLElement} parent @param {Child[]} children
 */
export function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...present(children));
  if (!focused) return;
  const name = focused.getAttribute("name");
  const twin = [...parent.querySelectorAll("button")].find((one) => name && one.name === name);
  const next = twin ?? parent.querySelector("h2") ?? parent.querySelector("button");
  next?.focus({ preventScroll: true });
}

/** @param {Child[]} children */
export function heading(...children) {
  return element("h2", { tabIndex: -1 }, ...children);
}

/**
 * A list that grows when the reader asks, so that any count is quick.
 * @param {string} ariaLabel @param {number} count @param {(at: number) => Child} itemAt
 */
export function pagedList(ariaLabel, count, itemAt) {
  const list = element("ul", { ariaLabel });
  const more = button("", () => grow()?.querySelector("button")?.focus(), { className: "more" });
  function grow() {
    const first = list.children.length;
    const end = Math.min(count, Math.max(PAGE_OF_ITEMS, 2 * first));
    for (let at = first; at < end; at++) list.append(element("li", {}, itemAt(at)));
    more.textContent = `Show more (${grouped(count - end)} left)`;
    more.hidden = end === count;
    return list.children.item(first);
  }
  grow();
  return element("div", {}, list, more);
}

/**
 * @param {{colour: string, title: string, size: number, detail?: string}} cluster
 * @param {number} total Of the rows that it is a share of.
 * @param {() => void} onclick
 */
export function clusterItem({ colour, title, size, detail }, total, onclick) {
  const bar = element("span", { className: "bar" });
  Object.assign(bar.style, { width: `${(100 * size) / (total || 1)}%`, background: colour });
  return element(
    "button",
    { type: "button", className: "item cluster", onclick },
    swatch(colour),
    userText("name", title),
    element("span", { className: "size" }, grouped(size)),
    element("span", { className: "share" }, percent(size / (total || 1))),
    detail && userText("detail", detail),
    bar,
  );
}

let messageTimer = 0;

/** @param {string} text */
export function announce(text) {
  byId("message").textContent = text;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => byId("message").replaceChildren(), 5000);
}
