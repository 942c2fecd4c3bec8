/** The view of a clustering or a taxonomy: a map of one cluster's parts, beside what it holds. */

import { drawBubble, placeBubbles } from "./bubbles.js";
import { clusterParts } from "./clusters_panel.js";
import { clusterColour } from "./colours.js";
import { saveCsv } from "./csv.js";
import { announce, button, element, refill } from "./dom.js";
import { ALL_ROWS, keyOf } from "./levels.js";
import { HAS_ADDRESS, numbersIn, setNumbers } from "./link.js";
import { counted, grouped } from "./numbers.js";
import { Surface } from "./surface.js";

/** @import { Bubble } from "./bubbles.js" */
/** @import { CsvColumn } from "./csv.js" */
/** @import { Cluster, Levels } from "./levels.js" */
/** @import { Rows } from "./rows.js" */
/** @import { Painter } from "./surface.js" */
/** @import { Hit, Legend } from "./types.js" */

export class ClustersView {
  name = "Clusters";
  help = [
    ["Open a cluster", "Click it on the map or in the list"],
    ["On the map, by keyboard", "The arrow keys choose; Enter opens"],
    ["Go up a level", "Up, or the path above the map; Backspace on the map"],
    ["Name a cluster", "Its Rename button. The downloads have the new names"],
  ];
  /** @type {Legend[]} */
  legends = [];
  /** The cluster that is open. */
  cluster = ALL_ROWS;
  /** @type {number | null} */
  row = null;
  /** @type {Cluster | null} Under the pointer or the keys. */
  lit = null;
  /** @type {Cluster[]} Its children, or if it has none, its siblings. */
  mapped = [];
  /** @type {Bubble[]} */
  bubbles = [];
  /** What those were placed for. */
  placedFor = "";
  /** @type {number[]} */
  hits = [];
  /** @type {Map<number, number>} By id, for the clusters on the map. */
  hitCounts = new Map();

  /** @param {Levels} levels @param {Rows} rows @param {(isStep?: boolean) => void} onChange */
  constructor(levels, rows, onChange) {
    this.levels = levels;
    this.rows = rows;
    this.onChange = onChange;
    this.surface = new Surface("Map of the clusters. The arrow keys choose one.", this.paint);
    this.path = element("nav", { className: "tools path", ariaLabel: "Levels" });
    this.readout = element("p", { className: "readout", role: "status", ariaLabel: "Map" });
    this.panel = element("aside", {});
    const figure = element("div", { className: "figure" });
    figure.append(this.path, this.surface.element, this.readout);
    this.element = element("main", { className: "clusters" }, figure, this.panel);
    const { canvas } = this.surface;
    canvas.onpointermove = (event) => {
      const cluster = this.clusterAt(event);
      canvas.style.cursor = cluster ? "pointer" : "";
      this.light(cluster);
      this.surface.showTip(cluster ? this.describe(cluster) : [], event);
    };
    canvas.onpointerleave = () => this.light(null);
    canvas.onclick = (event) => this.open(this.clusterAt(event) ?? this.cluster);
    canvas.onkeydown = (event) => this.onKey(event);
  }

  /** @type {Painter} */
  paint = (context, width, height, theme) => {
    const { levels, mapped } = this;
    const sizes = mapped.map((cluster) => levels.size(cluster));
    const key = `${mapped.map(keyOf)} ${width} ${height}`;
    if (key !== this.placedFor) {
      const positions = mapped.map((cluster) => levels.about(cluster).position);
      [this.bubbles, this.placedFor] = [placeBubbles(sizes, positions, width, height), key];
    }
    const lit = [this.cluster, this.lit ?? this.cluster].map(keyOf);
    for (const [at, cluster] of mapped.entries()) {
      drawBubble(context, this.bubbles[at], theme, {
        title: levels.title(cluster),
        size: sizes[at],
        colour: clusterColour(cluster.id),
        hits: this.hitCounts.get(cluster.id) ?? 0,
        isLit: lit.includes(keyOf(cluster)),
      });
    }
  };

  /** @param {MouseEvent} event */
  clusterAt({ offsetX, offsetY }) {
    const at = this.bubbles.findIndex(
      ({ x, y, radius }) => Math.hypot(offsetX - x, offsetY - y) <= radius + 1,
    );
    return at < 0 ? null : this.mapped[at];
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { mapped } = this;
    const at = mapped.map(keyOf).indexOf(keyOf(this.lit ?? this.cluster));
    if (["ArrowRight", "ArrowDown"].includes(event.key)) this.light(mapped[at + 1] ?? mapped[0]);
    else if (["ArrowLeft", "ArrowUp"].includes(event.key))
      this.light(mapped[at - 1] ?? mapped.at(-1));
    else if (event.key === "Enter") this.open(this.lit ?? this.cluster);
    else if (["Backspace", "Escape"].includes(event.key))
      this.open(this.levels.parent(this.cluster));
    else return;
    event.preventDefault();
    if (this.lit)
      this.readout.replaceChildren(
        ...this.describe(this.lit).map((line) => element("bdi", {}, line)),
      );
  }

  /** @param {Cluster} cluster */
  describe(cluster) {
    const { levels } = this;
    const [hits, { typical }] = [this.hitCounts.get(cluster.id), levels.about(cluster)];
    const size = counted(levels.size(cluster), "row") + (hits ? `, ${counted(hits, "hit")}` : "");
    const example = this.rows.texts?.get(typical[0] ?? -1) ?? "";
    return [levels.title(cluster), size, levels.words(cluster).join(", "), example].filter(Boolean);
  }

  /** @param {Cluster | null} cluster */
  light(cluster) {
    if (cluster === this.lit) return;
    this.lit = cluster;
    this.surface.draw();
  }

  /** @param {Cluster} cluster @param {number | null} [row] */
  open(cluster, row = null) {
    [this.cluster, this.row, this.lit] = [cluster, row, null];
    this.surface.showTip([]);
    this.update();
    this.panel.scrollTop = 0;
    this.onChange(true);
  }

  /** @param {Cluster} cluster @param {string} name With none, it has its first again. */
  rename(cluster, name) {
    this.levels.newNames.set(keyOf(cluster), name);
    const place = HAS_ADDRESS ? "in this page's address and in the downloads" : "in the downloads";
    announce(`The new name is kept ${place}, and not in the file.`);
    this.path.lastChild?.firstChild?.replaceWith(this.levels.title(cluster));
    this.surface.draw();
    this.onChange();
  }

  get trail() {
    const trail = [this.cluster];
    while (trail[0].depth >= 0) trail.unshift(this.levels.parent(trail[0]));
    return trail;
  }

  caption() {
    return this.trail.map((cluster) => this.levels.title(cluster)).join(" › ");
  }

  update() {
    const { levels, cluster } = this;
    const children = levels.children(cluster);
    const family = children.length ? children : levels.children(levels.parent(cluster));
    const filled = family.filter((one) => one.id >= 0 && levels.size(one));
    this.mapped = filled.slice(0, levels.mostMapped);
    const isPlaced = this.mapped.some((one) => levels.about(one).position);
    const sample = `The map has the ${levels.mostMapped} largest of ${grouped(filled.length)}. `;
    this.readout.textContent = filled.length
      ? `${filled.length > levels.mostMapped ? sample : ""}Each circle is a cluster, and its area is its size.${isPlaced ? " Similar ones lie near each other." : ""} Click one to open it.`
      : "No row is in a cluster.";
    const steps = this.trail.map((one) =>
      button(levels.title(one).slice(0, 200), () => this.open(one), {
        dir: "auto",
        className: "quiet",
        ariaCurrent: String(one === cluster),
      }),
    );
    refill(this.path, ...steps);
    refill(this.panel, ...clusterParts(this));
    this.mark(this.hits);
  }

  /** @param {URLSearchParams} link */
  writeTo(link) {
    if (this.cluster.depth >= 0) link.set("cluster", keyOf(this.cluster));
    setNumbers(link, "row", this.row === null ? [] : [this.row]);
    for (const [key, name] of this.levels.newNames) if (name) link.set(`name_${key}`, name);
  }

  /** @param {URLSearchParams} link */
  restore(link) {
    const { levels } = this;
    const [[depth, id], [row]] = [numbersIn(link, "cluster"), numbersIn(link, "row")];
    this.cluster = levels.has({ depth, id }) ? { depth, id } : ALL_ROWS;
    this.row = levels.leaves[row] === undefined ? null : row;
    // Going back must not undo a name.
    for (const [key, name] of link) {
      const named = /^name_(\d+_\d+)$/.exec(key)?.[1];
      if (named && !levels.newNames.has(named)) levels.newNames.set(named, name);
    }
  }

  /** @param {RegExp} pattern @returns {Hit[]} */
  find(pattern) {
    const { levels } = this;
    return levels.listed
      .filter((cluster) =>
        [levels.title(cluster), ...levels.words(cluster)].some((text) => pattern.test(text)),
      )
      .map((cluster) => ({
        title: levels.title(cluster),
        detail: `${levels.number(cluster)} · ${counted(levels.size(cluster), "row")}`,
        go: () => this.open(cluster),
      }));
  }

  /** @param {number[]} rows */
  mark(rows) {
    [this.hits, this.hitCounts] = [rows, new Map()];
    for (const row of rows) {
      const id = this.levels.labelOf(row, this.mapped[0]?.depth ?? 0);
      this.hitCounts.set(id, (this.hitCounts.get(id) ?? 0) + 1);
    }
    this.surface.draw();
  }

  /** @param {number} row */
  showRow(row) {
    this.open(this.levels.leafOf(row), row);
  }

  saveLabels() {
    this.rows.save("labels", this.levels.labelColumns);
  }

  /** @param {Int32Array} members */
  saveRows(members) {
    const { depth, id } = this.cluster;
    const number = this.levels.number(this.cluster).replace(/\W+/g, "-");
    const name = depth < 0 ? "rows" : id < 0 ? "unassigned" : number;
    this.rows.saveWhole(name, this.levels.labelColumns, members);
  }

  saveClusters() {
    const { levels } = this;
    const { listed } = levels;
    /** @type {CsvColumn[]} */
    const columns = [
      ["level", (at) => listed[at].depth],
      ["cluster", (at) => listed[at].id],
      ["parent", (at) => (listed[at].depth ? levels.parent(listed[at]).id : null)],
      ["size", (at) => levels.size(listed[at])],
      ["name", (at) => levels.title(listed[at])],
      ["keywords", (at) => levels.about(listed[at]).keywords.join(", ")],
    ];
    saveCsv("clusters", columns, [...listed.keys()]);
  }
}
