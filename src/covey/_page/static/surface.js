/** A canvas that fills its place, with a tip that follows the pointer; and text on a canvas. */

import { themeColours } from "./colours.js";
import { element } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Theme } from "./colours.js" */
/** @typedef {CanvasRenderingContext2D} Context */
/** @typedef {(context: Context, width: number, height: number, theme: Theme) => void} Painter */

/** @param {number} size @param {number} [weight] */
export function fontOf(size, weight = 400) {
  return `${weight} ${size}px system-ui, sans-serif`;
}

/**
 * On one line, and ending in an ellipsis if it is too wide.
 * @param {Context} context @param {string} text @param {number} width
 */
export function fitted(context, text, width) {
  let letters = [...text.slice(0, 400).replace(/\s+/g, " ")];
  for (let ending = ""; letters.length; ending = "…") {
    const line = letters.join("") + ending;
    const need = context.measureText(line).width;
    if (need <= width) return line;
    const count = Math.floor((letters.length * width) / need);
    letters = letters.slice(0, clamp(count, 0, letters.length - 1));
  }
  return "";
}

/**
 * Size it, clear it, and give a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 * @param {number} ratio Its pixels for each of those.
 */
export function prepared(canvas, width, height, ratio) {
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) {
    [canvas.width, canvas.height] = [across, down];
  }
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = themeColours().paper;
  context.fillRect(0, 0, across / ratio, down / ratio);
  [context.textAlign, context.textBaseline] = ["left", "middle"];
  return context;
}

export class Surface {
  /** @param {string} ariaLabel @param {Painter} painter */
  constructor(ariaLabel, painter) {
    this.painter = painter;
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel });
    this.tip = element("div", { className: "tip", hidden: true });
    this.element = element("div", { className: "surface" }, this.canvas, this.tip);
    this.canvas.addEventListener("pointerleave", () => this.showTip([]));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {HTMLCanvasElement} [canvas] @param {number} [ratio] */
  draw(canvas = this.canvas, ratio = devicePixelRatio) {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (width && height) {
      this.painter(prepared(canvas, width, height, ratio), width, height, themeColours());
    }
    return canvas;
  }

  /** @param {string[]} lines @param {MouseEvent} [event] */
  showTip(lines, event) {
    this.tip.hidden = !lines.length;
    this.tip.replaceChildren(
      ...lines.map((line) => element("div", { dir: "auto" }, line.slice(0, 300))),
    );
    if (!event) return;
    const { clientWidth, clientHeight } = this.element;
    const beside = (/** @type {number[]} */ ...[at, size, room]) =>
      `${Math.max(at + 14 + size < room ? at + 14 : at - 14 - size, 0)}px`;
    this.tip.style.left = beside(event.offsetX, this.tip.offsetWidth, clientWidth);
    this.tip.style.top = beside(event.offsetY, this.tip.offsetHeight, clientHeight);
  }
}
