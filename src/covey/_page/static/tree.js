/** A tree, and its cuts. Nodes are the leaves from first to last, and then the merges. */

import { countBelow, rounded, sortingOrder } from "./numbers.js";

/** @import { MergesData, Runs, Span } from "./types.js" */

export class Tree {
  /**
   * @param {MergesData} merges @param {number} total Its places.
   * @param {Int32Array} [order] The row at each, if it is to be cut.
   */
  constructor(merges, total, order) {
    const { gaps, heights, starts, firsts } = merges;
    const leaves = gaps.length + 1;
    const nodes = 2 * leaves - 1;
    this.merges = merges;
    this.leaves = leaves;
    this.root = nodes - 1;
    /** These are by node. A peak is the greatest height at or below it. */
    this.left = new Int32Array(nodes);
    this.right = new Int32Array(nodes);
    this.starts = new Int32Array(nodes);
    this.ends = new Int32Array(nodes);
    this.firsts = new Int32Array(nodes);
    this.middles = new Float64Array(nodes);
    this.heights = new Float64Array(nodes);
    this.peaks = new Float64Array(nodes);
    this.firsts.set(firsts ?? order ?? []);
    // At both ends of each run of leaves that has been merged: its node, and its other end.
    const [tops, others] = [new Int32Array(leaves), new Int32Array(leaves)];
    for (let leaf = 0; leaf < leaves; leaf++) {
      this.starts[leaf] = starts ? starts[leaf] : leaf;
      this.ends[leaf] = starts ? (starts[leaf + 1] ?? total) : leaf + 1;
      this.middles[leaf] = (this.starts[leaf] + this.ends[leaf]) / 2;
      if (this.ends[leaf] - this.starts[leaf] > 1) this.heights[leaf] = merges.lowest;
      tops[leaf] = others[leaf] = leaf;
    }
    for (let step = 0, node = leaves; node < nodes; step++, node++) {
      const left = tops[gaps[step] - 1];
      const right = tops[gaps[step]];
      const first = others[gaps[step] - 1];
      const last = others[gaps[step]];
      tops[first] = tops[last] = node;
      others[first] = last;
      others[last] = first;
      this.left[node] = left;
      this.right[node] = right;
      this.starts[node] = this.starts[left];
      this.ends[node] = this.ends[right];
      this.firsts[node] = Math.min(this.firsts[left], this.firsts[right]);
      this.middles[node] = (this.middles[left] + this.middles[right]) / 2;
      this.heights[node] = Number.isFinite(heights[step]) ? heights[step] : merges.never;
      this.peaks[node] = Math.max(heights[step], this.peaks[left], this.peaks[right]);
    }
  }

  /** @param {number} node @returns {Span} */
  span(node) {
    return [this.starts[node], this.ends[node]];
  }

  /**
   * On the way down to a place, the first node that passes a test; or else its leaf.
   * @param {number} place @param {(node: number) => boolean} isFound
   */
  descend(place, isFound) {
    let node = this.root;
    while (node >= this.leaves && !isFound(node)) {
      node = place < this.ends[this.left[node]] ? this.left[node] : this.right[node];
    }
    return node;
  }

  /**
   * The lowest node that has this span and more; or the root.
   * @param {Span} span
   */
  above([from, to]) {
    const isWider = (/** @type {number} */ node) =>
      this.starts[node] <= from &&
      to <= this.ends[node] &&
      this.ends[node] - this.starts[node] > to - from;
    return this.descend(from, (node) => !isWider(this.left[node]) && !isWider(this.right[node]));
  }

  /**
   * The nodes that pass a test and have no ancestor that does, in order. A leaf always passes.
   * @param {(node: number) => boolean} isWhole
   */
  tops(isWhole) {
    const found = [];
    for (const stack = [this.root]; stack.length; ) {
      const node = /** @type {number} */ (stack.pop());
      if (node < this.leaves || isWhole(node)) found.push(node);
      else stack.push(this.right[node], this.left[node]);
    }
    return found;
  }

  /**
   * The greatest height of a branch that lies within a span, or else of one around it.
   * @param {Span} span
   */
  heightWithin([from, to]) {
    let top = 0;
    this.tops((node) => {
      const isInside = Math.floor(from) <= this.starts[node] && this.ends[node] <= Math.ceil(to);
      if (isInside) top = Math.max(top, Math.min(this.peaks[node], this.merges.never));
      return isInside || this.ends[node] <= from || this.starts[node] >= to;
    });
    return top || this.heights[this.above([from, to])] || this.heights[this.root] || 1;
  }

  /**
   * As `Dendrogram.cut`, which numbers the clusters by their first rows.
   * @param {{count: number} | {height: number}} rule
   * @returns {Runs}
   */
  cut(rule) {
    const nodes =
      "count" in rule
        ? this.tops((node) => node <= this.root + 1 - rule.count)
        : this.tops((node) => this.peaks[node] <= rule.height);
    const [starts, firsts, labels, sizes] = [0, 1, 2, 3].map(() => new Int32Array(nodes.length));
    for (let run = 0; run < nodes.length; run++) {
      starts[run] = this.starts[nodes[run]];
      firsts[run] = this.firsts[nodes[run]];
    }
    const runs = sortingOrder(firsts);
    for (let label = 0; label < runs.length; label++) {
      labels[runs[label]] = label;
      sizes[label] = (starts[runs[label] + 1] ?? this.ends[this.root]) - starts[runs[label]];
    }
    return { starts, labels, sizes };
  }

  /**
   * A short number at which a cut by height gives these many clusters, if there is one.
   * @param {number} count
   */
  heightFor(count) {
    const firstUndone = this.root + 2 - count;
    let [below, above] = [this.merges.lowest, Number.POSITIVE_INFINITY];
    for (let node = this.leaves; node <= this.root; node++) {
      if (node < firstUndone) below = Math.max(below, this.peaks[node]);
      else above = Math.min(above, this.peaks[node]);
    }
    const end = Math.min(above, this.merges.highest ?? Number.POSITIVE_INFINITY);
    const middle = Number.isFinite(end) ? below / 2 + end / 2 : 1.02 * below;
    for (let digits = 3; digits <= 17; digits++) {
      const height = rounded(middle, digits);
      if (below <= height && height < above && height <= end) return height;
    }
    return undefined;
  }
}

/** @param {Runs} runs @param {number} place */
export function runAt(runs, place) {
  return countBelow(runs.starts, Math.floor(place) + 1) - 1;
}
