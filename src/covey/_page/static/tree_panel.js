/** Beside the tree: the controls of the cut, its clusters, and what is selected. */

import { clusterColour } from "./colours.js";
import {
  button,
  clusterItem,
  element,
  heading,
  pagedList,
  refill,
  swatch,
  userText,
} from "./dom.js";
import { counted, grouped, percent, sortingOrder } from "./numbers.js";

/** @import { Runs, Span } from "./types.js" */
/** @import { TreeView } from "./tree_view.js" */

/**
 * The labels that have rows in the page.
 * @param {Runs} clusters
 */
function largestFirst({ labels, sizes }) {
  const keys = new Int32Array(sizes.length);
  let [largest, count] = [0, 0];
  for (let label = 0; label < sizes.length; label++) largest = Math.max(largest, sizes[label]);
  keys.fill(largest + 1);
  for (let run = 0; run < labels.length; run++) {
    if (!(keys[labels[run]] > largest)) continue;
    keys[labels[run]] = largest - sizes[labels[run]];
    count++;
  }
  return sortingOrder(keys).subarray(0, count);
}

export class TreePanel {
  /** @param {TreeView} view */
  constructor(view) {
    this.view = view;
    this.model = view.model;
    this.count = element("input", { type: "number", step: "1" });
    this.height = element("input", { type: "number", step: "any" });
    this.warning = element("p", { className: "note", role: "status" });
    this.back = this.view.action("Reset the cut", () => this.model.setCut(this.model.openingRule));
    this.body = element("div", {});
    const controls = element(
      "div",
      { className: "cut" },
      element("label", {}, "Clusters", this.count),
      element("label", {}, "Cut at height", this.height),
    );
    const top =
      this.model.down.tree &&
      element("div", { className: "part" }, controls, this.warning, this.back);
    this.element = element("aside", {}, top, this.body);
    this.count.oninput = this.height.oninput = ({ target }) => this.onTyped(target === this.count);
    this.count.onblur = this.height.onblur = () => this.showCut();
  }

  /** @param {boolean} isCount */
  onTyped(isCount) {
    const { tree } = this.model.down;
    const value = (isCount ? this.count : this.height).valueAsNumber;
    if (!tree || Number.isNaN(value)) return;
    const { fewest, lowest, highest } = tree.merges;
    const [least, most] = isCount ? [fewest, tree.leaves] : [lowest, highest ?? Number.MAX_VALUE];
    if (value >= least && value <= most && (!isCount || Number.isInteger(value))) {
      this.model.setCut(isCount ? { count: value } : { height: value });
      this.view.update();
    } else {
      this.warning.textContent = isCount
        ? `Type a whole number from ${grouped(least)} to ${grouped(most)}.`
        : `Type a height from ${least} ${highest === null ? "up" : `to ${most}, where the tree was stopped`}.`;
    }
  }

  showCut() {
    const { count, cutHeight, isCutMoved } = this.model;
    if (document.activeElement !== this.count) this.count.value = String(count);
    if (document.activeElement !== this.height) this.height.value = String(cutHeight ?? "");
    this.warning.textContent = "";
    this.back.disabled = !isCutMoved;
  }

  clusters() {
    const { model } = this;
    const { clusters, total } = model.down;
    if (!clusters) return [element("p", { className: "note" }, "Click a row to see its values.")];
    const bySize = largestFirst(clusters);
    const itemAt = (/** @type {number} */ at) => {
      const label = bySize[at] ?? -1;
      const about = {
        colour: clusterColour(label),
        title: model.clusterTitle(label),
        size: model.clusterSize(label),
      };
      return clusterItem(about, total, () => {
        model.selectCluster(label);
        if (model.selected) model.down.reveal(model.selected);
        this.view.update();
      });
    };
    return [
      heading(counted(model.count, "cluster")),
      element("p", { className: "note" }, "Choose one to list its rows."),
      pagedList("Clusters", bySize.length + Number(clusters.labels.includes(-1)), itemAt),
    ];
  }

  /** @param {number} place */
  row(place) {
    const { model } = this;
    const [row, label] = [model.rowAt(place), model.down.labelAt(place)];
    const name = row === undefined ? "A row outside the sample" : model.rows.name(row);
    return [
      heading(userText("name", name)),
      element(
        "div",
        { className: "buttons" },
        this.view.action("Zoom to it", () => model.zoomToSelected()),
        model.down.tree && this.view.action("Wider branch", () => model.selectParent()),
        label !== undefined && this.view.action("Its cluster", () => model.selectCluster(label)),
      ),
      row !== undefined && model.rows.details(row),
    ];
  }

  /** @param {Span} span */
  group(span) {
    const { model, view } = this;
    const { cluster, down, members } = model;
    const size = cluster === null ? span[1] - span[0] : model.clusterSize(cluster);
    const isWhole = size === span[1] - span[0];
    const about = isWhole ? model.describeBranch(span) : counted(size, "row");
    const fold = down.isFolded(span) ? "Unfold" : "Fold";
    const file = cluster === null ? "branch" : `cluster-${cluster}`;
    return [
      cluster === null
        ? heading("Branch")
        : heading(swatch(clusterColour(cluster)), userText("name", model.clusterTitle(cluster))),
      element("p", { className: "note" }, `${about} · ${percent(size / down.total)} of all`),
      element(
        "div",
        { className: "buttons" },
        view.action("Zoom to it", () => model.zoomToSelected()),
        size > 1 && view.action(fold, () => model.toggleFold(), { name: "fold" }),
        down.tree && view.action("Wider branch", () => model.selectParent()),
        button("Download rows", () => model.rows.saveWhole(file, model.labelColumns, members)),
      ),
      model.rows.list(members, size, (row) => view.showRow(row)),
    ];
  }

  update() {
    const { selected, cluster } = this.model;
    this.showCut();
    if (!selected) return refill(this.body, ...this.clusters());
    const isRow = cluster === null && selected[1] - selected[0] === 1;
    const back = this.view.action("← All clusters", () => this.model.select(null), {
      className: "quiet",
    });
    refill(this.body, back, ...(isRow ? this.row(selected[0]) : this.group(selected)));
  }
}
