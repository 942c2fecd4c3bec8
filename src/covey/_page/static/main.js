/** Puts the page together. */

import { ClustersView } from "./clusters_view.js";
import { palette } from "./colours.js";
import { loadContent } from "./data.js";
import { announce, button, byId, element } from "./dom.js";
import { Levels } from "./levels.js";
import { HAS_ADDRESS, readLink, writeLink } from "./link.js";
import { savePicture } from "./picture.js";
import { Rows } from "./rows.js";
import { Search } from "./search.js";
import { TreeView } from "./tree_view.js";

/** @import { Content, View } from "./types.js" */

// Browsers limit how often the address may change.
const LINK_PAUSE = 200;
const COMMON_HELP = [
  ["Search", "Press /, type, and choose a hit"],
  ["Reach any control", "Tab, and then Enter"],
];

class App {
  /** @param {Content} content */
  constructor(content) {
    const rows = new Rows(content.rows);
    const onChange = (isStep = false) => this.changed(isStep);
    this.timer = 0;
    /** @type {View[]} */
    this.views = [];
    const levels = content.clusters && new Levels(content.clusters, rows.total);
    if (levels) this.views.push(new ClustersView(levels, rows, onChange));
    if (content.figure) this.views.push(new TreeView(content.figure, rows, levels, onChange));
    this.view = this.views[0];
    this.search = new Search(rows, () => this.view, onChange);
    this.tabs = this.views.map((view) =>
      button(view.name, () => {
        this.show(view);
        onChange(true);
      }),
    );
    if (this.views.length > 1) byId("tabs").append(...this.tabs);
    byId("views").append(...this.views.map((view) => view.element));
    byId("labels").onclick = () => this.view.saveLabels();
    byId("picture").onclick = () => savePicture(content, this.view);
    byId("link").onclick = () => this.copyLink();
    byId("link").hidden = !HAS_ADDRESS;
    addEventListener("hashchange", () => this.restore());
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.search.input.focus();
      this.search.input.select();
    });
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    for (const [at, one] of this.views.entries()) {
      one.element.hidden = one !== view;
      this.tabs[at].ariaPressed = String(one === view);
    }
    const help = [...view.help, ...COMMON_HELP];
    byId("keys").replaceChildren(
      ...help.flatMap(([what, how]) => [element("dt", {}, what), element("dd", {}, how)]),
    );
    view.update();
    this.search.run(false);
  }

  restore() {
    const link = readLink();
    for (const view of this.views) view.restore(link);
    this.search.input.value = link.get("search") ?? "";
    this.show(this.views[Number(link.get("view"))] ?? this.views[0]);
    this.changed(false);
  }

  /** @param {boolean} isStep */
  writeLink(isStep) {
    const link = new URLSearchParams();
    if (this.view !== this.views[0]) link.set("view", String(this.views.indexOf(this.view)));
    if (this.search.query) link.set("search", this.search.query);
    for (const view of this.views) view.writeTo(link);
    writeLink(link, isStep);
  }

  /** @param {boolean} isStep */
  changed(isStep) {
    clearTimeout(this.timer);
    if (isStep) this.writeLink(true);
    else this.timer = setTimeout(() => this.writeLink(false), LINK_PAUSE);
  }

  async copyLink() {
    this.writeLink(false);
    try {
      await navigator.clipboard.writeText(location.href);
      announce("Copied. The link opens this view of this file.");
    } catch {
      announce("Copy the address from the browser's bar: it opens this view.");
    }
  }

  /** @param {boolean} isDark */
  setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light" : "Dark";
    byId("theme").onclick = () => this.setTheme(!isDark);
    this.view.surface.draw();
  }
}

async function start() {
  const content = await loadContent();
  Object.assign(palette, content.palette);
  byId("title").textContent = content.title;
  byId("summary").textContent = content.summary;
  byId("notes").textContent = content.notes.join(" ");
  const app = new App(content);
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  darkness.onchange = () => app.setTheme(darkness.matches);
  app.restore();
  app.setTheme(darkness.matches);
}

start().catch((error) => {
  byId("title").textContent = "This page could not be opened";
  byId("summary").textContent = "The file may be incomplete, or the browser too old.";
  throw error;
});
