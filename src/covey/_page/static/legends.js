/** What the colours mean, on a canvas, so that a saved picture has it too. */

import { clusterColour, palette, themeColours } from "./colours.js";
import { written } from "./numbers.js";
import { fitted, fontOf, prepared } from "./surface.js";

/** @import { Context } from "./surface.js" */
/** @import { Colouring, Field, Format, Legend, Runs } from "./types.js" */

const [LEGEND_LINE, RAMP_WIDTH, MAX_SWATCHES] = [20, 90, 60];

/**
 * @param {string} title @param {Colouring} colouring @param {Format} [format]
 * @returns {Legend}
 */
export function rampLegend(title, { colours, low, high }, format) {
  const ratio = Math.max(Math.abs(low), Math.abs(high)) / (high - low || Number.POSITIVE_INFINITY);
  const digits = 3 + Math.floor(Math.log10(Math.max(ratio, 1)));
  const entries = [low, high].map((end) => [written(end, format, digits)]);
  return { title, ramp: colours, entries };
}

/** @param {Field} field @returns {Legend} */
export function fieldLegend(field) {
  const { title, labels, colouring } = field;
  if (field.kind !== "categories") return rampLegend(title, colouring, field);
  if (labels.length > MAX_SWATCHES) return { title, entries: [[`${labels.length} categories`]] };
  const entries = labels.map((label, code) => [label, colouring.colours[code]]);
  if (field.values.some(Number.isNaN)) entries.push(["missing", palette.unassigned]);
  return { title, entries };
}

/** @param {string} title @param {Runs} clusters @returns {Legend} */
export function clustersLegend(title, { sizes }) {
  const labels = sizes.length > MAX_SWATCHES ? [] : [...sizes.keys()];
  return { title, entries: labels.map((label) => [String(label), clusterColour(label)]) };
}

/**
 * They flow like words. Returns the height that they take.
 * @param {Context} context @param {Legend[]} legends @param {number} width
 */
function flowLegends(context, legends, width) {
  const { ink, faint } = themeColours();
  let [x, y] = [0, LEGEND_LINE / 2];
  /** @param {number} room */
  function reserve(room) {
    if (x > 0 && x + room > width) [x, y] = [0, y + LEGEND_LINE];
  }
  /** @param {string} text @param {string} colour @param {string} [swatchColour] */
  function write(text, colour, swatchColour) {
    const line = fitted(context, text, 180);
    const [indent, length] = [swatchColour ? 14 : 0, context.measureText(line).width];
    reserve(indent + length);
    context.fillStyle = swatchColour ?? colour;
    if (swatchColour) context.fillRect(x, y - 5, 10, 10);
    context.fillStyle = colour;
    context.fillText(line, x + indent, y);
    x += indent + length + 8;
  }
  for (const { title, entries, ramp } of legends) {
    reserve(ramp ? 280 : Math.min(80 + 60 * entries.length, width));
    context.font = fontOf(12, 600);
    if (title) write(title, ink);
    context.font = fontOf(12);
    for (const [at, [text, colour]] of entries.entries()) {
      if (ramp && at === 1) {
        for (let step = 0; step < RAMP_WIDTH; step++) {
          context.fillStyle = ramp[Math.floor((step * ramp.length) / RAMP_WIDTH)];
          context.fillRect(Math.round(x) + step, y - 5, 1.5, 10);
        }
        x += RAMP_WIDTH + 8;
      }
      write(text, faint, colour);
    }
    x += 16;
  }
  return legends.length ? y + LEGEND_LINE / 2 : 0;
}

/**
 * @param {HTMLCanvasElement} canvas @param {Legend[]} legends
 * @param {number} width @param {number} ratio
 */
export function drawLegends(canvas, legends, width, ratio) {
  const height = flowLegends(prepared(canvas, width, 1, ratio), legends, width);
  flowLegends(prepared(canvas, width, Math.max(height, 1), ratio), legends, width);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  return height;
}
