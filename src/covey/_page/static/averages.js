/** What stands for a block of cells, in the heat map and in the strips. */

/**
 * A function that gives the commonest of the codes at some indexes, or -1. Negative codes are gaps.
 * @param {ArrayLike<number>} codes @param {number} count Of the categories.
 * @param {number} width The codes are a table of rows so long.
 */
export function commonestIn(codes, count, width) {
  const tally = new Int32Array(count);
  return (/** @type {number[]} */ ...[top, bottom, left, right]) => {
    let best = -1;
    for (const step of [1, -1]) {
      for (let line = top * width; line < bottom * width; line += width) {
        for (let at = line + left; at < line + right; at++) {
          const code = codes[at];
          if (!(code >= 0)) continue;
          tally[code] += step;
          if (step > 0 && (best < 0 || tally[code] > tally[best])) best = code;
        }
      }
    }
    return best;
  };
}

/**
 * The mean of a block of a table, without its gaps.
 * @param {ArrayLike<number>} values @param {number} width
 * @param {number} top @param {number} bottom @param {number} left @param {number} right
 */
export function meanIn(values, width, top, bottom, left, right) {
  let sum = 0;
  let count = 0;
  for (let line = top * width; line < bottom * width; line += width) {
    for (let at = line + left; at < line + right; at++) {
      if (Number.isNaN(values[at])) continue;
      sum += values[at];
      count++;
    }
  }
  return sum / count;
}
