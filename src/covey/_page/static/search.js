/** The search box, and its list of hits. */

import { byId, element, pagedList, userText } from "./dom.js";
import { counted } from "./numbers.js";

/** @import { Rows } from "./rows.js" */
/** @import { Hit, View } from "./types.js" */

const TYPING_PAUSE = 150;

export class Search {
  /** @param {Rows} rows @param {() => View} currentView @param {() => void} onChange */
  constructor(rows, currentView, onChange) {
    this.rows = rows;
    this.currentView = currentView;
    this.input = /** @type {HTMLInputElement} */ (byId("query"));
    this.panel = byId("hits");
    this.timer = 0;
    const kinds = [rows.names && "names", rows.texts && "texts"].filter(Boolean);
    this.input.placeholder = `Search ${kinds.join(" and ") || "by row number"}`;
    this.input.oninput = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => {
        this.run(document.activeElement === this.input);
        onChange();
      }, TYPING_PAUSE);
    };
    this.input.onfocus = this.input.onclick = () => {
      this.panel.hidden = !this.query;
    };
    const box = byId("search");
    box.onkeydown = (event) => this.onKey(event);
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, ({ target }) => {
        if (!box.contains(/** @type {Node} */ (target))) this.panel.hidden = true;
      });
    }
  }

  get query() {
    return this.input.value.replaceAll("\0", "").trim();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const isEntered = event.key === "Enter" && event.target === this.input;
    if (isEntered) this.run(true);
    const stops = [this.input, ...this.panel.querySelectorAll("button")];
    const at = stops.indexOf(/** @type {HTMLButtonElement} */ (event.target));
    if (isEntered) stops[1]?.click();
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Escape" && !this.panel.hidden) this.go(() => {});
    else return;
    event.preventDefault();
  }

  /** @param {() => void} jump */
  go(jump) {
    jump();
    this.currentView().surface.canvas.focus();
  }

  /** @param {Hit} hit */
  item({ title, detail, go }) {
    const onclick = () => this.go(go);
    const parts = [userText("name", title), userText("detail", detail)];
    return element("button", { type: "button", className: "item", onclick }, ...parts);
  }

  advice() {
    const { names, texts, areSampled } = this.rows;
    if (!names && !texts)
      return "These rows have no names or texts. Try a row's number, from 0, or a column's name.";
    const sample = " This page can search only a sample of the rows.";
    return `Try one word, the start of one, or another spelling.${areSampled ? sample : ""}`;
  }

  /** @param {boolean} opens Whether the hits are listed, or only marked in the view. */
  run(opens) {
    clearTimeout(this.timer);
    const [query, view] = [this.query, this.currentView()];
    const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
    const [others, rows] = query ? [view.find(pattern), this.rows.find(query, pattern)] : [[], []];
    view.mark(rows);
    const count = others.length + rows.length;
    const among = this.rows.areSampled ? " in the page's sample" : "";
    const summary = count
      ? `${counted(count, "hit")}${among}`
      : `Nothing matches “${query.slice(0, 60)}”. ${this.advice()}`;
    const onPick = (/** @type {number} */ row) => this.go(() => view.showRow(row));
    // A row that has just this name is what was meant.
    const lead = rows.length && this.rows.name(rows[0]).length === query.length ? 1 : 0;
    this.panel.replaceChildren(
      element("p", { className: "note", role: "status" }, summary),
      pagedList("Hits", count, (at) => {
        if (at >= lead && at < lead + others.length) return this.item(others[at - lead]);
        return this.rows.item(rows[at < lead ? at : at - others.length], onPick, pattern);
      }),
    );
    this.panel.hidden = !(opens && query);
  }
}
