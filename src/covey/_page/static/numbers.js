/** Arithmetic that the modules share, and how numbers are written. */

/** @import { Format } from "./types.js" */

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * How many of these rising values are under a limit.
 * @param {ArrayLike<number>} values @param {number} limit
 */
export function countBelow(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The indexes that sort up to 2²¹ whole numbers. It packs both into a float, which sorts natively.
 * @param {Int32Array} keys None is negative.
 */
export function sortingOrder(keys) {
  const packed = new Float64Array(keys.length);
  for (let i = 0; i < keys.length; i++) packed[i] = keys[i] * 2 ** 21 + i;
  return new Int32Array(packed.sort().map((key) => key - Math.floor(key / 2 ** 21) * 2 ** 21));
}

/** @param {number} count */
export function grouped(count) {
  return GROUPED.format(count);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

/** @param {number} value @param {number} digits */
export function rounded(value, digits) {
  return Number(value.toPrecision(digits));
}

/**
 * A value as the user had it: a number, a category or a time. A gap is null.
 * @param {number} value @param {Format} [format]
 */
export function decoded(value, format) {
  if (Number.isNaN(value)) return null;
  if (format?.labels.length) return format.labels[Math.round(value)];
  if (format?.kind !== "dates") return value;
  const moment = new Date(Math.round(format.origin + 1000 * value)).toISOString();
  return moment.replace(/(T00:00:00)?\.000Z$|Z$/, "").replace("T", " ");
}

/** @param {number} value @param {Format} [format] @param {number} [digits] */
export function written(value, format, digits = 7) {
  const plain = decoded(value, format) ?? "missing";
  if (typeof plain === "string") return plain;
  const text = String(Number.isSafeInteger(plain) ? plain : rounded(plain, digits));
  return format?.kind === "durations" ? `${text} s` : text;
}
