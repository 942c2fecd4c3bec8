/** The heat map's cells. */

import { commonestIn, meanIn } from "./averages.js";
import { asPixel, pixelsOf } from "./colours.js";
import { rampLegend } from "./legends.js";
import { counted, decoded, rounded, written } from "./numbers.js";

/** @import { CellsData, Legend } from "./types.js" */

/**
 * The number with the fewest digits that is this float32.
 * @param {number} value
 */
function shortest(value) {
  if (Number.isSafeInteger(value)) return value;
  const digits = [6, 7, 8].find((count) => Math.fround(rounded(value, count)) === value);
  return rounded(value, digits ?? 9);
}

export class Cells {
  /** @param {CellsData} data @param {number} columns */
  constructor(data, columns) {
    const { values, scaling, categories } = data;
    this.data = data;
    this.width = Math.ceil(columns / data.columnStep);
    this.areMeans = data.rowStep > 1 || data.columnStep > 1;
    /** What the colours go by. */
    this.scaled = scaling ? new Float32Array(values.length) : values;
    for (let at = 0; scaling && at < values.length; at++) {
      const line = scaling.byRow ? Math.floor(at / this.width) : at % this.width;
      this.scaled[at] = (values[at] - scaling.origins[line]) / scaling.units[line];
    }
    this.pixelOf = pixelsOf(data.colouring);
    this.categoryPixels = categories?.colours.map(asPixel) ?? [];
    this.commonest =
      categories && commonestIn(categories.codes, categories.labels.length, this.width);
  }

  /** @returns {Legend[]} */
  get legends() {
    const { label, colouring, formats, categories } = this.data;
    const ramp = rampLegend(label || "value", colouring);
    if (formats) Object.assign(ramp, { title: "each column", entries: [["least"], ["most"]] });
    const hasNumbers = !this.scaled.every(Number.isNaN);
    return [...(hasNumbers ? [ramp] : []), ...(categories?.legends ?? [])];
  }

  /**
   * Of the block between these places: its commonest category, or else its mean.
   * @param {number} top @param {number} bottom @param {number} left @param {number} right
   */
  pixelAt(top, bottom, left, right) {
    const { rowStep, columnStep } = this.data;
    const [first, end] = [Math.floor(top / rowStep), Math.ceil(bottom / rowStep)];
    const [from, to] = [Math.floor(left / columnStep), Math.ceil(right / columnStep)];
    const code = this.commonest ? this.commonest(first, end, from, to) : -1;
    if (code >= 0) return this.categoryPixels[code];
    return this.pixelOf(meanIn(this.scaled, this.width, first, end, from, to));
  }

  /** @param {number} row @param {number} column Both are places. */
  index(row, column) {
    const { rowStep, columnStep } = this.data;
    return Math.floor(row / rowStep) * this.width + Math.floor(column / columnStep);
  }

  /** @param {number} row @param {number} column */
  value(row, column) {
    const { values, categories, formats } = this.data;
    const at = this.index(row, column);
    const value = values instanceof Float32Array ? shortest(values[at]) : values[at];
    return categories?.labels[categories.codes[at]] ?? decoded(value, formats?.[column]);
  }

  /** @param {number} row @param {number} column */
  inWords(row, column) {
    const { values, categories, formats, scaling, label, rowStep, columnStep } = this.data;
    const at = this.index(row, column);
    const category = categories?.labels[categories.codes[at]];
    const notes = [];
    if (scaling && !formats && !Number.isNaN(values[at])) {
      notes.push(`${label} ${written(this.scaled[at], undefined, 3)}`);
    }
    if (this.areMeans) {
      const parts = [
        rowStep > 1 && counted(rowStep, "row"),
        columnStep > 1 && counted(columnStep, "column"),
      ];
      const kind = category === undefined ? `mean ${scaling ? "" : label}`.trim() : "commonest";
      notes.push(`${kind} of ${parts.filter(Boolean).join(" by ")}`);
    }
    const text = category ?? written(values[at], formats?.[column]);
    return notes.length ? `${text} (${notes.join(", ")})` : text;
  }
}
