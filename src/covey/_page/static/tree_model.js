/** The state of the tree view: its cut, what is shown and what is selected. */

import { Cells } from "./cells.js";
import { numbersIn, setNumbers } from "./link.js";
import { clamp, counted, rounded } from "./numbers.js";
import { Side } from "./side.js";
import { Strings } from "./strings.js";
import { runAt, Tree } from "./tree.js";

/** @import { CsvColumn } from "./csv.js" */
/** @import { Levels } from "./levels.js" */
/** @import { Rows } from "./rows.js" */
/** @import { FigureData, Span } from "./types.js" */
/** @typedef {{count: number} | {height: number} | null} Rule With none, Python's clusters. */

// Around a row that the view jumps to.
const NEIGHBORS = 14;
const NAMED_HITS = 200;

export class TreeModel {
  /** @param {FigureData} data @param {Rows} rows @param {Levels | null} levels */
  constructor(data, rows, levels) {
    const { order, places, merges, columns } = data;
    this.data = data;
    this.rows = rows;
    this.levels = levels;
    /** Where each row stands in the order. */
    this.ranks = new Int32Array(order.length);
    for (let rank = 0; rank < order.length; rank++) this.ranks[order[rank]] = rank;
    const fields = rows.fields.map((field) => ({
      ...field,
      values: field.values.map((_, rank) => field.values[order[rank]]),
    }));
    const tree = merges && new Tree(merges, rows.total, order);
    this.down = new Side(rows.total, tree, data.clusters, fields, places);
    const columnTree = columns?.merges ? new Tree(columns.merges, columns.total) : null;
    this.across =
      columns && new Side(columns.total, columnTree, columns.clusters, columns.fields, null);
    this.cells = data.cells && columns && new Cells(data.cells, columns.total);
    this.columnNames = columns?.names ? new Strings(columns.names, columns.total) : null;
    this.openingRule = this.firstRule();
    this.rule = this.openingRule;
    /** @type {number | undefined} A height that gives the cut. */
    this.cutHeight = undefined;
    /** Where its line is drawn. */
    this.cutLevel = Number.POSITIVE_INFINITY;
    /** @type {Span | null} */
    this.selected = null;
    /** @type {number | null} The label, if what is selected is a cluster. */
    this.cluster = null;
    /** @type {number | null} */
    this.column = null;
    /** @type {Int32Array | null} By rank, how many hits of the search come before. */
    this.hits = null;
    /** @type {number[]} */
    this.hitPlaces = [];
  }

  /** @param {number} place */
  rowAt(place) {
    const rank = this.down.rank(place);
    return this.down.rank(place + 1) > rank ? this.data.order[rank] : undefined;
  }

  /** @param {number} row */
  placeOf(row) {
    return this.data.places?.[this.ranks[row]] ?? this.ranks[row];
  }

  get count() {
    return this.down.clusters?.sizes.length ?? 0;
  }

  /**
   * Python's clusters count as a cut, if they are one.
   * @returns {Rule}
   */
  firstRule() {
    const [{ tree }, { clusters, count }] = [this.down, this.data];
    if (!tree || !clusters) return tree && { count };
    const rule = { count: clusters.sizes.length };
    if (rule.count < tree.merges.fewest || rule.count > tree.leaves) return null;
    const cut = tree.cut(rule);
    const isSame = (/** @type {"starts" | "labels"} */ key) =>
      clusters[key].every((value, run) => value === cut[key][run]);
    const isCut = clusters.starts.length === rule.count && isSame("starts") && isSame("labels");
    return isCut ? rule : null;
  }

  get isCutMoved() {
    return JSON.stringify(this.rule) !== JSON.stringify(this.openingRule);
  }

  /**
   * Or as near to it as the tree allows.
   * @param {Rule} wanted
   */
  setCut(wanted) {
    const { tree } = this.down;
    if (this.cluster !== null) this.select(null);
    if (!tree || !wanted) {
      [this.rule, this.down.clusters] = [null, this.data.clusters];
      [this.cutHeight, this.cutLevel] = [undefined, Number.POSITIVE_INFINITY];
      return;
    }
    const { fewest, lowest, highest } = tree.merges;
    if ("count" in wanted) {
      const count = clamp(Math.round(wanted.count), fewest, tree.leaves);
      [this.rule, this.cutHeight] = [{ count }, tree.heightFor(count)];
      this.cutLevel = this.cutHeight ?? tree.heights[tree.root + 1 - count];
    } else {
      const height = clamp(wanted.height, lowest, highest ?? Number.MAX_VALUE);
      [this.rule, this.cutHeight, this.cutLevel] = [{ height }, height, height];
    }
    this.down.clusters = tree.cut(this.rule);
  }

  /** @param {Span | null} span @param {number | null} [column] */
  select(span, column = null) {
    [this.selected, this.column, this.cluster] = [span, column, null];
  }

  /**
   * From its first row to its last. A cluster that is no branch has others' between them.
   * @param {number} label
   */
  selectCluster(label) {
    const { clusters, total } = this.down;
    if (!clusters?.labels.includes(label)) return;
    const { starts, labels } = clusters;
    this.select([starts[labels.indexOf(label)], starts[labels.lastIndexOf(label) + 1] ?? total]);
    this.cluster = label;
  }

  selectParent() {
    const { tree } = this.down;
    if (!tree || !this.selected) return;
    this.select(tree.span(tree.above(this.selected)));
    this.down.reveal(this.selected);
  }

  toggleFold() {
    const span = this.selected;
    if (span && span[1] - span[0] > 1) this.down.setFolded(span, !this.down.isFolded(span));
  }

  zoomToSelected() {
    if (!this.selected) return;
    const [from, to] = this.selected;
    const around = to - from === 1 ? NEIGHBORS : 0;
    const fold = this.down.scale.foldAt(from);
    if (fold && to <= fold[1]) this.down.setFolded(fold, false);
    this.down.show(from - around, to + around);
  }

  showAll() {
    for (const side of [this.down, this.across]) side?.show(0, side.total);
  }

  /** The rows that are selected, from top to bottom. */
  get members() {
    const [from, to] = this.selected ?? [0, 0];
    const rows = this.data.order.subarray(this.down.rank(from), this.down.rank(to));
    if (this.cluster === null) return rows;
    return rows.filter((row) => this.down.labelAt(this.placeOf(row)) === this.cluster);
  }

  /** @param {number[]} rows */
  mark(rows) {
    this.hitPlaces = rows.slice(0, NAMED_HITS).map((row) => this.placeOf(row));
    const hits = new Int32Array(rows.length ? this.ranks.length + 1 : 0);
    for (const row of rows) hits[this.ranks[row] + 1] = 1;
    for (let rank = 1; rank < hits.length; rank++) hits[rank] += hits[rank - 1];
    this.hits = rows.length ? hits : null;
  }

  /** @param {number} place */
  columnName(place) {
    return this.columnNames?.get(place) ?? `Column at ${place}`;
  }

  /** Means are not a row's own, so they give none. */
  get cellColumns() {
    const { cells, across } = this;
    if (!cells || !across || cells.areMeans) return [];
    /** @type {(_: unknown, column: number) => CsvColumn} */
    const columnAt = (_, column) => [
      this.columnName(column),
      (row) => cells.value(this.placeOf(row), column),
    ];
    return Array.from({ length: across.total }, columnAt);
  }

  /** The result's own clusters with their names, while those are the ones that are shown. */
  get named() {
    return this.isCutMoved ? null : this.levels;
  }

  /** @param {number} label */
  clusterTitle(label) {
    if (this.named) return this.named.title({ depth: 0, id: label });
    return label < 0 ? "Unassigned" : `Cluster ${label}`;
  }

  /** @param {number} label */
  clusterSize(label) {
    const sizes = this.down.clusters?.sizes ?? new Int32Array();
    return label < 0 ? sizes.reduce((rest, size) => rest - size, this.down.total) : sizes[label];
  }

  /**
   * Of the present cut, though the reader may move it while a file is written.
   * @returns {CsvColumn[]}
   */
  get labelColumns() {
    const { clusters } = this.down;
    if (this.named || !clusters) return this.named?.labelColumns ?? [];
    return [["cluster", (row) => clusters.labels[runAt(clusters, this.placeOf(row))]]];
  }

  /** @param {Span} span */
  describeBranch([from, to]) {
    const { tree } = this.down;
    const node = tree?.descend(from, (one) => tree.starts[one] === from && tree.ends[one] <= to);
    const rows = counted(to - from, "row");
    if (!tree || node === undefined || node < tree.leaves || tree.ends[node] !== to) return rows;
    if (!Number.isFinite(tree.peaks[node])) return `${rows}, never joined`;
    return `${rows}, joined at height ${rounded(tree.heights[node], 4)}`;
  }

  /** @param {URLSearchParams} link */
  writeTo(link) {
    if (this.isCutMoved) {
      for (const [key, value] of Object.entries(this.rule ?? {})) setNumbers(link, key, [value]);
    }
    for (const [key, side] of Object.entries({ rows: this.down, columns: this.across })) {
      if (!side || side.isAllShown) continue;
      const ends = side.shown.map((place) => Number(place.toFixed(3)));
      setNumbers(link, key, ends);
    }
    setNumbers(link, "folds", this.down.folds.flat());
    const column = this.column === null ? [] : [this.column];
    if (this.cluster !== null) setNumbers(link, "label", [this.cluster]);
    else setNumbers(link, "selected", [...(this.selected ?? []), ...column]);
  }

  /** @param {URLSearchParams} link */
  restore(link) {
    const { down, across } = this;
    const [[count], [height], [label]] = ["count", "height", "label"].map((key) =>
      numbersIn(link, key),
    );
    this.setCut(count > 0 ? { count } : height >= 0 ? { height } : this.openingRule);
    /** @param {number[]} ends @returns {Span | null} */
    const spanOf = ([from, to]) =>
      Number.isInteger(from) && Number.isInteger(to) && from >= 0 && from < to && to <= down.total
        ? [from, to]
        : null;
    down.folds = [];
    for (const ends = numbersIn(link, "folds"); ends.length; ) {
      const span = spanOf(ends.splice(0, 2));
      if (span) down.setFolded(span, true);
    }
    for (const [key, side] of Object.entries({ rows: down, columns: across })) {
      const [from = 0, to = side?.total ?? 0] = numbersIn(link, key);
      side?.show(clamp(from, 0, side.total), clamp(to, 0, side.total));
    }
    const selected = numbersIn(link, "selected");
    const isColumn = selected[2] >= 0 && selected[2] < (across?.total ?? 0);
    this.select(spanOf(selected), isColumn ? Math.floor(selected[2]) : null);
    this.selectCluster(label);
  }
}
