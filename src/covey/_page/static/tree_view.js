/** The view of a tree, a heat map, or both. */

import { button, element } from "./dom.js";
import { drawFigure } from "./figure.js";
import { clustersLegend, drawLegends, fieldLegend } from "./legends.js";
import { counted, grouped } from "./numbers.js";
import { Surface } from "./surface.js";
import { followKeys, followPointer, zoomRows } from "./tree_input.js";
import { TreeModel } from "./tree_model.js";
import { TreePanel } from "./tree_panel.js";
import { describeTarget } from "./tree_words.js";

/** @import { Layout } from "./figure.js" */
/** @import { Rows } from "./rows.js" */
/** @import { Levels } from "./levels.js" */
/** @import { FigureData, Hit } from "./types.js" */

const NEIGHBORING_COLUMNS = 15;

export class TreeView {
  help = [
    ["Zoom", "Scroll or pinch; + and −; 0 shows all"],
    ["Zoom the columns", "Scroll on their names, or with Shift; < and >"],
    ["Move", "Drag; the arrow keys read cell after cell"],
    ["Change the clusters", "Drag the cut, or type a number; [ and ]"],
    ["Select a branch", "Click it; W selects the branch above"],
    ["Zoom to it", "Double-click; Enter"],
    ["Fold it away", "Its Fold button; F"],
  ];

  /**
   * @param {FigureData} data @param {Rows} rows @param {Levels | null} levels
   * @param {() => void} onChange
   */
  constructor(data, rows, levels, onChange) {
    const model = new TreeModel(data, rows, levels);
    this.model = model;
    rows.cellColumns = model.cellColumns;
    this.onChange = onChange;
    this.name = data.merges ? "Tree" : "Heat map";
    /** @type {Layout | undefined} */
    this.layout = undefined;
    const fields = [...rows.fields, ...(data.columns?.fields ?? [])];
    this.legends = [...(model.cells?.legends ?? []), ...fields.map(fieldLegend)];
    if (data.columns?.clusters)
      this.legends.push(clustersLegend("column cluster", data.columns.clusters));
    const ariaLabel = this.legends
      .map(({ title, entries }) => `${title}: ${entries.map(([text]) => text).join(", ")}`)
      .join(". ");
    const legends = element("canvas", { role: "img", ariaLabel });
    let legendsDrawn = "";
    this.surface = new Surface(
      `${this.name}. The arrow keys read it.`,
      (context, width, height, theme) => {
        this.layout = drawFigure(context, model, width, height, theme);
        this.range.textContent = this.caption();
        if (legendsDrawn === `${width} ${theme.paper}`) return;
        legendsDrawn = `${width} ${theme.paper}`;
        // Their height changes that of the surface, so not while that is being sized.
        requestAnimationFrame(() =>
          drawLegends(legends, this.legends, width - 16, devicePixelRatio),
        );
      },
    );
    this.range = element("span", { className: "range" });
    this.readout = element("p", { className: "readout", role: "status", ariaLabel: "Selection" });
    this.panel = new TreePanel(this);
    const tools = element(
      "div",
      { className: "tools" },
      this.action("+", () => zoomRows(model, 2), { ariaLabel: "Zoom in" }),
      this.action("−", () => zoomRows(model, 0.5), { ariaLabel: "Zoom out" }),
      this.action("Show all", () => model.showAll()),
      this.range,
    );
    const key = this.legends.length > 0 && element("div", { className: "legends" }, legends);
    const figure = element(
      "div",
      { className: "figure" },
      tools,
      this.surface.element,
      key,
      this.readout,
    );
    this.element = element("main", {}, figure, this.panel.element);
    followPointer(this);
    followKeys(this);
  }

  caption() {
    const [{ shown, total, scale }, { cells, across }] = [this.model.down, this.model];
    const count = Math.ceil(shown[1] - 1e-6) - Math.floor(shown[0] + 1e-6);
    const rows = count < total ? `${grouped(count)} of ${counted(total, "row")}` : "all rows";
    const areMeans = cells && Math.min(scale.unit, across?.scale.unit ?? 1) < 1;
    return `${rows} shown${areMeans ? ", as means; zoom in for more" : ""}`;
  }

  /**
   * A button that changes the model.
   * @param {string} text @param {() => void} change @param {Partial<HTMLButtonElement>} [properties]
   */
  action(text, change, properties) {
    const onclick = () => {
      change();
      this.update();
    };
    return button(text, onclick, properties);
  }

  /** After a change of what is shown. */
  redraw() {
    this.surface.draw();
    this.onChange();
  }

  /** After any other. */
  update() {
    const { selected, column, cluster, down } = this.model;
    const hint = down.tree
      ? "Rows that join sooner are more alike. Scroll to zoom, click a branch, or drag the cut."
      : "Scroll to zoom, and click a row to read it.";
    const lines = describeTarget(this.model, {
      span: selected ?? undefined,
      column: column ?? undefined,
      label: cluster ?? undefined,
    });
    this.readout.replaceChildren(
      ...(selected ? lines : [hint]).map((line) => element("bdi", {}, line.slice(0, 300))),
    );
    this.panel.update();
    this.redraw();
  }

  /** @param {URLSearchParams} link */
  writeTo(link) {
    this.model.writeTo(link);
  }

  /** @param {URLSearchParams} link */
  restore(link) {
    this.model.restore(link);
  }

  /** @param {RegExp} pattern @returns {Hit[]} */
  find(pattern) {
    const { model } = this;
    const { whole = [], partly = [] } = model.columnNames?.find(pattern) ?? {};
    return whole.concat(partly).map((column) => ({
      title: model.columnName(column),
      detail: "column",
      go: () => {
        const place = model.selected?.[0] ?? Math.floor(model.down.shown[0]);
        model.across?.show(column - NEIGHBORING_COLUMNS, column + NEIGHBORING_COLUMNS + 1);
        model.select([place, place + 1], column);
        this.update();
      },
    }));
  }

  /** @param {number[]} rows */
  mark(rows) {
    this.model.mark(rows);
    this.surface.draw();
  }

  /** @param {number} row */
  showRow(row) {
    const place = this.model.placeOf(row);
    this.model.select([place, place + 1]);
    this.model.zoomToSelected();
    this.update();
  }

  saveLabels() {
    const { rows, labelColumns, isCutMoved, count } = this.model;
    rows.save(isCutMoved ? `labels-of-${count}` : "labels", labelColumns);
  }
}
