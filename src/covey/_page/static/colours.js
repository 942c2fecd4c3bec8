/** The colours of clusters, of values and of the theme. */

import { clamp } from "./numbers.js";

/** @import { Colouring, Content } from "./types.js" */

/** @type {Content["palette"]} */
export const palette = { distinct: [], unassigned: "" };

/** @param {number[]} channels From 0 to 255. */
function asHex(channels) {
  return `#${channels.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
}

/** @param {string} hex */
function channelsOf(hex) {
  return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
}

/**
 * As `palette` in Python's _utils/colours.py.
 * @param {number} label
 */
export function clusterColour(label) {
  const step = label - palette.distinct.length;
  if (step < 0) return palette.distinct[label] ?? palette.unassigned;
  const [saturation, value] = [0.75 - 0.3 * (step % 2), 0.55 + 0.17 * (step % 3)];
  const hue = (step * ((Math.sqrt(5) - 1) / 2)) % 1;
  const sectors = [5, 3, 1].map((offset) => (offset + 6 * hue) % 6);
  return asHex(
    sectors.map((at) => 255 * (value * (1 - saturation * clamp(Math.min(at, 4 - at), 0, 1)))),
  );
}

/** @param {string} hex @param {string} other @param {number} share Of the other. */
export function mixed(hex, other, share) {
  const theirs = channelsOf(other);
  return asHex(channelsOf(hex).map((own, at) => own + share * (theirs[at] - own)));
}

/** @param {string} hex */
export function lightness(hex) {
  const [red, green, blue] = channelsOf(hex);
  return (0.299 * red + 0.587 * green + 0.114 * blue) / 255;
}

/**
 * As an `ImageData` holds it.
 * @param {string} hex
 */
export function asPixel(hex) {
  const [red, green, blue] = channelsOf(hex);
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/**
 * From a value to its pixel. A gap is grey.
 * @param {Colouring} colouring
 */
export function pixelsOf({ colours, low, high }) {
  const pixels = Int32Array.from(colours, asPixel);
  const missing = asPixel(palette.unassigned);
  return (/** @type {number} */ value) => {
    const share = high > low ? (value - low) / (high - low) : 0;
    if (Number.isNaN(value)) return missing;
    return pixels[clamp(Math.floor(share * pixels.length), 0, pixels.length - 1)];
  };
}

/** Those of the style sheet, for drawing. */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  const [paper, ink, faint, rule, accent] = ["paper", "ink", "faint", "rule", "accent"].map(
    (name) => style.getPropertyValue(`--${name}`).trim(),
  );
  /** A thin line of a dark colour would be lost on dark paper. */
  const forLines = (/** @type {string} */ hex) =>
    lightness(paper) < 0.5 ? mixed(hex, ink, Math.max(0, 0.5 - lightness(hex))) : hex;
  return { paper, ink, faint, rule, accent, forLines };
}

/** @typedef {ReturnType<typeof themeColours>} Theme */
