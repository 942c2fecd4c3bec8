/** The map of clusters: circles whose areas are their sizes, near where Python placed them. */

import { mixed } from "./colours.js";
import { clamp, grouped } from "./numbers.js";
import { fitted, fontOf } from "./surface.js";

/** @import { Theme } from "./colours.js" */
/** @import { Context } from "./surface.js" */
/** @typedef {{x: number, y: number, radius: number}} Bubble */

// The share of the map that the circles cover.
const FILLED = 0.46;
const [LEAST_RADIUS, BUBBLE_GAP, SETTLING_ROUNDS] = [5, 3, 240];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * Push each overlapping pair apart, the smaller one the more.
 * @param {Bubble[]} bubbles @param {number} width @param {number} height
 */
function separate(bubbles, width, height) {
  for (const [i, a] of bubbles.entries()) {
    for (let j = 0; j < i; j++) {
      const b = bubbles[j];
      const [dx, dy] = [a.x - b.x, a.y - b.y];
      const apart = Math.sqrt(dx * dx + dy * dy) || 1;
      const push = (a.radius + b.radius + BUBBLE_GAP - apart) / apart;
      if (push <= 0) continue;
      const share = b.radius / (a.radius + b.radius);
      [a.x, a.y] = [a.x + dx * push * share, a.y + dy * push * share];
      [b.x, b.y] = [b.x - dx * push * (1 - share), b.y - dy * push * (1 - share)];
    }
  }
  for (const bubble of bubbles) {
    bubble.x = clamp(bubble.x, bubble.radius + 3, width - bubble.radius - 3);
    bubble.y = clamp(bubble.y, bubble.radius + 3, height - bubble.radius - 3);
  }
}

/** @param {Bubble[]} bubbles */
function doOverlap(bubbles) {
  return bubbles.some((a, i) =>
    bubbles.slice(0, i).some((b) => Math.hypot(a.x - b.x, a.y - b.y) < a.radius + b.radius),
  );
}

/**
 * @param {number[]} sizes @param {(number[] | null)[]} positions Those with none go on a spiral.
 * @param {number} width @param {number} height @param {number} [filled]
 * @returns {Bubble[]}
 */
export function placeBubbles(sizes, positions, width, height, filled = FILLED) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const largest = (Math.sqrt(filled / FILLED) * Math.min(width, height)) / 3;
  const gain = Math.min(
    Math.sqrt((filled * width * height) / Math.PI / total),
    largest / Math.sqrt(Math.max(...sizes)),
  );
  const spans = [0, 1].map((axis) =>
    Math.max(...positions.map((position) => position?.[axis] ?? 0)),
  );
  const homes = positions.map((position, at) => {
    const [turn, out] = [at * GOLDEN_ANGLE, position ? 0.002 : 0.4 * Math.sqrt(at / sizes.length)];
    // A direction with little spread is not stretched to fill the map.
    const [x, y] = spans.map((span, axis) =>
      position ? (0.7 * (position[axis] - span / 2)) / Math.max(span, 0.4) : 0,
    );
    return [width * (0.5 + x + out * Math.cos(turn)), height * (0.5 - y + out * Math.sin(turn))];
  });
  const bubbles = homes.map(([x, y], at) => ({
    x,
    y,
    radius: Math.max(gain * Math.sqrt(sizes[at]), LEAST_RADIUS),
  }));
  for (let round = 0; round < SETTLING_ROUNDS; round++) {
    const pull = 0.05 * Math.max(1 - (2 * round) / SETTLING_ROUNDS, 0);
    for (const [at, bubble] of bubbles.entries()) {
      bubble.x += pull * (homes[at][0] - bubble.x);
      bubble.y += pull * (homes[at][1] - bubble.y);
    }
    separate(bubbles, width, height);
  }
  const isCrowded = filled > FILLED / 4 && doOverlap(bubbles);
  return isCrowded ? placeBubbles(sizes, positions, width, height, 0.8 * filled) : bubbles;
}

/**
 * Broken between words, in so many lines at most.
 * @param {Context} context @param {string} text @param {number} width @param {number} most
 */
function wrapped(context, text, width, most) {
  const lines = [""];
  for (const word of text.slice(0, 200).split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    const isFull = lines.at(-1) && context.measureText(longer).width > width;
    if (isFull && lines.length < most) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines.map((line) => fitted(context, line, width));
}

/**
 * @param {Context} context @param {Bubble} bubble @param {Theme} theme
 * @param {{title: string, size: number, colour: string, hits: number, isLit: boolean}} about
 */
export function drawBubble(context, { x, y, radius }, theme, { title, size, colour, hits, isLit }) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = mixed(theme.paper, colour, isLit ? 0.45 : 0.2);
  [context.strokeStyle, context.lineWidth] = [theme.forLines(colour), isLit ? 4 : 1.75];
  context.fill();
  context.stroke();
  context.textAlign = "center";
  const font = clamp(radius / 4.6, 10, 16);
  const [line, room] = [1.2 * font, Math.floor((1.35 * radius) / (1.2 * font))];
  if (radius >= 18) {
    context.font = fontOf(font, 500);
    const lines = wrapped(context, title, (room > 2 ? 1.6 : 1.8) * radius, clamp(room - 1, 1, 4));
    const top = y - (line * (lines.length - Number(room < 2))) / 2;
    context.fillStyle = theme.ink;
    for (const [at, text] of lines.entries()) context.fillText(text, x, top + at * line);
    [context.font, context.fillStyle] = [fontOf(0.88 * font), theme.faint];
    if (room > 1) context.fillText(grouped(size), x, top + lines.length * line);
  }
  if (!hits) return;
  context.font = fontOf(11, 600);
  const [text, middle] = [grouped(hits), Math.max(y - radius + 2, 8)];
  const width = context.measureText(text).width + 12;
  context.beginPath();
  context.roundRect(x - width / 2, middle - 8, width, 16, 8);
  context.fillStyle = theme.accent;
  context.fill();
  context.fillStyle = theme.paper;
  context.fillText(text, x, middle);
}
