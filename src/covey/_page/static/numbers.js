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
 * The indexes that sort whole numbers, with equals in order: a radix sort.
 * @param {Int32Array} keys None is negative.
 */
export function sortingOrder(keys) {
  let [order, next] = [new Int32Array(keys.length), new Int32Array(keys.length)];
  let bits = 0;
  for (let i = 0; i < keys.length; i++) {
    order[i] = i;
    bits |= keys[i];
  }
  for (let shift = 0; shift < 32 - Math.clz32(bits); shift += 11) {
    const starts = new Int32Array(2049);
    for (let i = 0; i < keys.length; i++) starts[((keys[i] >> shift) & 2047) + 1]++;
    for (let digit = 1; digit < 2048; digit++) starts[digit] += starts[digit - 1];
    for (let i = 0; i < keys.length; i++)
      next[starts[(keys[order[i]] >> shift) & 2047]++] = order[i];
    [order, next] = [next, order];
  }
  return order;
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

/** @param {number | string | null} value @param {Format} [format] @param {number} [digits] */
export function written(value, format, digits = 7) {
  const plain = (typeof value === "number" ? decoded(value, format) : value) ?? "missing";
  if (typeof plain === "string") return plain;
  if (format?.kind === "durations" && plain >= 60) {
    const days = Math.floor(Math.round(plain) / 86_400);
    const clock = new Date(1000 * (Math.round(plain) % 86_400)).toISOString().slice(11, 19);
    return days ? `${counted(days, "day")}, ${clock}` : clock;
  }
  const text = String(Number.isSafeInteger(plain) ? plain : rounded(plain, digits));
  return format?.kind === "durations" ? `${text} s` : text;
}
