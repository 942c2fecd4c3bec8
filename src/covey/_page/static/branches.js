/** Draws the part of a tree that is shown. A branch that is too thin to see is one wedge. */

import { clamp } from "./numbers.js";

/** @import { Theme } from "./colours.js" */
/** @import { Side } from "./side.js" */
/** @import { Context } from "./surface.js" */
/** @import { Tree } from "./tree.js" */

const WEDGE_PIXELS = 3;

/** Remembers the last stretch on each line of pixels, as a deep tree draws the same one often. */
class Coverage {
  /** @param {number} lines */
  constructor(lines) {
    this.lows = new Int32Array(lines).fill(1);
    this.highs = new Int32Array(lines);
  }

  /** @param {number} line @param {number} from @param {number} to */
  isNew(line, from, to) {
    const [low, high] = from < to ? [from, to] : [to, from];
    if (line < 0 || line >= this.lows.length) return false;
    if (this.lows[line] <= low && high <= this.highs[line]) return false;
    this.lows[line] = low;
    this.highs[line] = high;
    return true;
  }
}

/**
 * With the root at x = 0, the leaves at x = `depth`, and the places along y.
 * @param {Context} context @param {Side} side @param {Tree} tree
 * @param {number} depth @param {number} top The height at x = 0. @param {Theme} theme
 */
export function drawBranches(context, side, tree, depth, top, theme) {
  const { scale } = side;
  const length = Math.ceil(scale.length);
  const [upright, level] = [new Coverage(depth + 1), new Coverage(length + 1)];
  /** @type {Map<string | undefined, {lines: Path2D, wedges: Path2D}>} */
  const paths = new Map();
  /** @param {number} node */
  function pathsOf(node) {
    const colour = side.colourOf(tree.span(node));
    const own = paths.get(colour) ?? { lines: new Path2D(), wedges: new Path2D() };
    paths.set(colour, own);
    return own;
  }
  /** @param {number} node */
  const xOf = (node) => Math.max(Math.round(depth * (1 - tree.heights[node] / top)), -1);
  /** @param {number} node */
  const yOf = (node) => clamp(Math.floor(scale.pixel(tree.middles[node])), -1, length + 1);
  /** @param {number} node @param {number} x Of its parent. */
  function stem(node, x) {
    const [y, end] = [yOf(node), xOf(node)];
    if (end >= 0 && level.isNew(y, x, end)) {
      const { lines } = pathsOf(node);
      lines.moveTo(x, y + 0.5);
      lines.lineTo(end + 1, y + 0.5);
    }
    return y;
  }

  for (const stack = [tree.root]; stack.length; ) {
    const node = /** @type {number} */ (stack.pop());
    const from = tree.starts[node];
    const to = tree.ends[node];
    if (to - from === 1 || to <= scale.from || from >= scale.to) continue;
    const x = xOf(node);
    const near = scale.pixel(from);
    const far = scale.pixel(to);
    const isFolded = scale.folds.length > 0 && to <= (scale.foldAt(from)?.[1] ?? 0);
    if (node < tree.leaves || isFolded || far - near < WEDGE_PIXELS) {
      const middle = yOf(node);
      if (far - near >= 1 || level.isNew(middle, x, depth)) {
        const { wedges } = pathsOf(node);
        wedges.moveTo(x, middle);
        wedges.lineTo(x, middle + 1);
        wedges.lineTo(depth, Math.max(far, middle + 1));
        wedges.lineTo(depth, Math.min(near, middle));
      }
      continue;
    }
    const first = stem(tree.left[node], x);
    const last = stem(tree.right[node], x);
    if (upright.isNew(x, first, last)) {
      const { lines } = pathsOf(node);
      lines.moveTo(x + 0.5, first);
      lines.lineTo(x + 0.5, last + 1);
    }
    stack.push(tree.right[node], tree.left[node]);
  }

  context.beginPath();
  context.rect(0, 0, depth, scale.length);
  context.clip();
  context.lineWidth = 1;
  for (const [colour, { lines, wedges }] of paths) {
    context.fillStyle = context.strokeStyle = colour ? theme.forLines(colour) : theme.faint;
    context.stroke(lines);
    context.fill(wedges);
  }
}
