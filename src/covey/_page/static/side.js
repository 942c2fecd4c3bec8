/** The rows or the columns of the figure: what lies along them, and how much of that is shown. */

import { commonestIn, meanIn } from "./averages.js";
import { asPixel, clusterColour, palette, pixelsOf } from "./colours.js";
import { clamp, countBelow } from "./numbers.js";
import { Scale } from "./scale.js";
import { runAt } from "./tree.js";

/** @import { Tree } from "./tree.js" */
/** @import { Field, Runs, Span } from "./types.js" */
/** @typedef {{title: string, pixelOf: (from: number, to: number) => number}} Strip */

export class Side {
  /**
   * @param {number} total @param {Tree | null} tree @param {Runs | null} clusters
   * @param {Field[]} fields With their values from the first place to the last.
   * @param {Int32Array | null} places Those that have values, if not all do.
   */
  constructor(total, tree, clusters, fields, places) {
    this.total = total;
    this.tree = tree;
    this.clusters = clusters;
    this.places = places;
    /** @type {Span} */
    this.shown = [0, total];
    /** @type {Span[]} */
    this.folds = [];
    /** As it was last drawn. */
    this.scale = new Scale(this.shown, 1, []);
    this.strips = fields.map((field) => this.stripOf(field));
  }

  /**
   * How many of the places before this one have values.
   * @param {number} place
   */
  rank(place) {
    return this.places ? countBelow(this.places, place) : place;
  }

  /** @param {Field} field @returns {Strip} */
  stripOf({ title, kind, values, colouring }) {
    const pixelOf = pixelsOf(colouring);
    const commonest = commonestIn(values, colouring.colours.length, 1);
    const pixels = colouring.colours.map(asPixel);
    return {
      title,
      pixelOf: (from, to) => {
        const [first, end] = [this.rank(from), this.rank(to)];
        if (first === end) return 0;
        if (kind !== "categories") return pixelOf(meanIn(values, 1, first, end, 0, 1));
        return pixels[commonest(first, end, 0, 1)] ?? asPixel(palette.unassigned);
      },
    };
  }

  /** @param {number} place */
  labelAt(place) {
    return this.clusters?.labels[runAt(this.clusters, place)];
  }

  /**
   * That of the one cluster that a span lies in, if it does.
   * @param {Span} span
   */
  colourOf([from, to]) {
    if (!this.clusters) return undefined;
    const run = runAt(this.clusters, from);
    const isWithin = to <= (this.clusters.starts[run + 1] ?? this.total);
    return isWithin ? clusterColour(this.clusters.labels[run]) : undefined;
  }

  get isAllShown() {
    return this.shown[1] - this.shown[0] >= this.total;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const size = clamp(to - from, 1, this.total);
    const start = clamp((from + to - size) / 2, 0, this.total - size);
    this.shown = [start, Math.min(start + size, this.total)];
    this.scale = new Scale(this.shown, this.scale.length, this.folds);
  }

  /** @param {number} factor Above 1 it zooms in. @param {number} [pixel] That stays. */
  zoom(factor, pixel = this.scale.length / 2) {
    const { scale } = this;
    const step = Math.min(factor, this.shown[1] - this.shown[0]);
    this.show(
      scale.place(pixel - pixel / step),
      scale.place(pixel + (scale.length - pixel) / step),
    );
  }

  /** @param {number} pixels */
  pan(pixels) {
    const { scale } = this;
    const step = clamp(pixels, scale.pixel(0), scale.pixel(this.total) - scale.length);
    this.show(scale.place(step), scale.place(step + scale.length));
  }

  /**
   * Move just so far that it is shown.
   * @param {Span} span
   */
  reveal([from, to]) {
    if (to - from > this.shown[1] - this.shown[0]) this.show(from, to);
    else if (from < this.shown[0]) this.pan(this.scale.pixel(from));
    else if (to > this.shown[1]) this.pan(this.scale.pixel(to) - this.scale.length);
  }

  /** @param {Span} span */
  isFolded([from, to]) {
    return this.folds.some(([start, end]) => start === from && end === to);
  }

  /**
   * Any other fold that it touches is opened.
   * @param {Span} span @param {boolean} isFolded
   */
  setFolded(span, isFolded) {
    this.folds = this.folds.filter(([start, end]) => end <= span[0] || start >= span[1]);
    if (isFolded) this.folds = [...this.folds, span].sort((a, b) => a[0] - b[0]);
    this.show(...this.shown);
  }
}
