/** From places along a side to pixels, and back. A folded span takes a fixed thickness. */

/** @import { Span } from "./types.js" */

const FOLD_PIXELS = 22;

export class Scale {
  /**
   * @param {Span} shown @param {number} length In pixels.
   * @param {Span[]} folds In order, and apart.
   */
  constructor([from, to], length, folds) {
    let [open, folded] = [to - from, 0];
    for (const [start, end] of folds) {
      const overlap = Math.max(Math.min(to, end) - Math.max(from, start), 0);
      open -= overlap;
      folded += overlap / (end - start);
    }
    this.from = from;
    this.to = to;
    this.length = length;
    this.folds = folds;
    /** The pixels of a fold, and of any other place. */
    this.thickness = Math.min(FOLD_PIXELS, length / (2 * folded));
    this.unit = (length - folded * this.thickness) / Math.max(open, 0);
    if (this.unit > this.thickness) this.unit = this.thickness = length / (open + folded);
    /** @type {number} */
    this.origin = 0;
    this.origin = this.pixel(from);
  }

  /** @param {number} place */
  pixel(place) {
    let pixel = place * this.unit - this.origin;
    for (let at = 0; at < this.folds.length && this.folds[at][0] < place; at++) {
      const size = this.folds[at][1] - this.folds[at][0];
      pixel += Math.min(place - this.folds[at][0], size) * (this.thickness / size - this.unit);
    }
    return pixel;
  }

  /** @param {number} pixel */
  place(pixel) {
    let [place, reached] = [0, -this.origin];
    for (const [start, end] of this.folds) {
      const edge = reached + (start - place) * this.unit;
      if (pixel < edge) break;
      if (pixel < edge + this.thickness) {
        return start + ((pixel - edge) / this.thickness) * (end - start);
      }
      [place, reached] = [end, edge + this.thickness];
    }
    return place + (pixel - reached) / this.unit;
  }

  /** @param {number} place */
  foldAt(place) {
    return this.folds.find(([start, end]) => start <= place && place < end);
  }

  /**
   * The edges of what is drawn as one: a fold, a place, or as many places as share a pixel.
   * @param {number} least The pixels of each.
   */
  edges(least) {
    const step = Math.ceil(least / this.unit);
    const first = Math.floor(this.from);
    const edges = [this.foldAt(first)?.[0] ?? first];
    for (let at = edges[0]; at < this.to; edges.push(at)) {
      const next = this.folds.find(([, end]) => end > at);
      const limit = Math.min(next?.[0] ?? Number.POSITIVE_INFINITY, Math.ceil(this.to));
      at = next && next[0] <= at ? next[1] : Math.min((Math.floor(at / step) + 1) * step, limit);
    }
    return edges;
  }
}
