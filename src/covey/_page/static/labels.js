/** The figure's writing: the axis of heights with the cut, and the names along both sides. */

import { clamp, counted, grouped, rounded } from "./numbers.js";
import { fitted, fontOf } from "./surface.js";
import { runAt } from "./tree.js";

/** @import { Theme } from "./colours.js" */
/** @import { Layout } from "./figure.js" */
/** @import { Context } from "./surface.js" */
/** @import { TreeModel } from "./tree_model.js" */

// Of a line of text: the least, and what is at ease.
const [LEAST_LINE, LINE] = [10, 15];
const [MEASURED_NAMES, LONGEST_NAME] = [200, 130];
// Names that cannot lie level rise at this angle.
const SLANT = Math.PI / 3.3;

/**
 * Where the cut is drawn. One that is above the heights that are shown waits at their edge.
 * @param {TreeModel} model @param {Layout} layout
 */
export function cutPixel({ cutLevel }, { treeDepth, top }) {
  return clamp(treeDepth * (1 - cutLevel / top), 1, treeDepth);
}

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
export function drawHeights(context, model, layout, theme) {
  const { table, treeDepth, top } = layout;
  const tree = model.down.tree;
  if (!tree) return;
  const { fewest, never } = tree.merges;
  const hasNever = fewest > 1 && top > never;
  const rough = (45 * top) / treeDepth;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  /** @param {number} height @param {string} text */
  function tick(height, text) {
    const [x, half] = [treeDepth * (1 - height / top), context.measureText(text).width / 2];
    context.fillRect(Math.round(x), table.y - 6, 1, 3);
    context.fillText(text, Math.max(x - half, 0), table.y - 12);
  }
  [context.font, context.fillStyle] = [fontOf(10), theme.faint];
  for (let at = 0; at < 40 && at * step <= (hasNever ? never - rough * 0.7 : top); at++) {
    tick(at * step, String(rounded(at * step, 6)));
  }
  if (hasNever) tick(never, "never");
  context.fillRect(0, table.y - 3, treeDepth, 1);

  const x = cutPixel(model, layout);
  context.fillStyle = context.strokeStyle = theme.accent;
  context.lineWidth = 1.5;
  context.setLineDash([5, 4]);
  context.beginPath();
  context.moveTo(x, table.y - 3);
  context.lineTo(x, table.y + (model.cutLevel > top ? 0 : table.height));
  context.stroke();
  context.setLineDash([]);
  const left = Math.max(x - 24, 0);
  context.beginPath();
  context.roundRect(left, table.y - 34, 48, 16, 8);
  context.fill();
  [context.font, context.fillStyle, context.textAlign] = [fontOf(11, 600), theme.paper, "center"];
  context.fillText("‹ cut ›", left + 24, table.y - 26);
  context.textAlign = "left";
}

/**
 * What is written beside the rows, most wanted first: the places, and the words.
 * @param {TreeModel} model @returns {Generator<[number, number, string, string?]>}
 */
function* rowLabels(model) {
  const { down, rows, selected } = model;
  const { scale, clusters } = down;
  /** @param {number} place @returns {[number, number, string, string?]} */
  function labelOf(place) {
    const row = model.rowAt(place);
    return [place, place + 1, row === undefined ? "" : rows.name(row), rows.texts?.get(row ?? -1)];
  }
  for (const [from, to] of down.folds) yield [from, to, `${counted(to - from, "row")}, folded`];
  if (selected && selected[1] - selected[0] === 1) yield labelOf(selected[0]);
  if (scale.unit >= LEAST_LINE) {
    for (const place of scale.edges(1).slice(0, -1)) if (!scale.foldAt(place)) yield labelOf(place);
    return;
  }
  for (const place of model.hitPlaces) if (!scale.foldAt(place)) yield labelOf(place);
  if (!clusters) return;
  // A run that is thick enough holds one of these edges.
  const edges = scale.edges(LEAST_LINE).slice(0, -1);
  for (const run of new Set(edges.map((place) => runAt(clusters, place)))) {
    const from = Math.max(clusters.starts[run], scale.from);
    const to = Math.min(clusters.starts[run + 1] ?? down.total, scale.to);
    const label = clusters.labels[run];
    if (label >= 0 && scale.pixel(to) - scale.pixel(from) >= LEAST_LINE) {
      yield [from, to, model.clusterTitle(label), grouped(clusters.sizes[label])];
    }
  }
}

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
export function drawRowNames(context, model, { table, width }, theme) {
  const { scale } = model.down;
  const line = scale.unit < LEAST_LINE ? LINE : Math.min(scale.unit, LINE);
  const [left, taken] = [table.x + table.width + 10, /** @type {number[]} */ ([])];
  context.font = fontOf(Math.min(line - 1, 12));
  for (const [from, to, name, text] of rowLabels(model)) {
    const y = (scale.pixel(from) + scale.pixel(to)) / 2;
    const isFree = taken.every((other) => Math.abs(other - y) >= line - 0.01);
    if (y < 0 || y > table.height || !isFree) continue;
    taken.push(y);
    const isBare = to - from === 1 && text && !model.rows.names;
    const first = isBare ? "" : fitted(context, name, width - left);
    const indent = first ? context.measureText(first).width + 8 : 0;
    context.fillStyle = theme.ink;
    context.fillText(first, left, table.y + y);
    context.fillStyle = isBare ? theme.ink : theme.faint;
    if (text)
      context.fillText(fitted(context, text, width - left - indent), left + indent, table.y + y);
  }
}

/**
 * Of the first columns' names.
 * @param {Context} context @param {TreeModel} model
 */
function widestName(context, { across, columnNames }) {
  const count = columnNames ? Math.min(across?.total ?? 0, MEASURED_NAMES) : 0;
  const names = Array.from({ length: count }, (_, place) => columnNames?.get(place) ?? "");
  return Math.max(0, ...names.map((name) => context.measureText(name.slice(0, 99)).width));
}

/**
 * The room below the table, for the columns' names and the strips' titles.
 * @param {Context} context @param {TreeModel} model @param {number} width Of the table.
 */
export function namesDepth(context, model, width) {
  context.font = fontOf(11);
  const widest = widestName(context, model);
  const titles = model.down.strips.map(
    ({ title }) => context.measureText(title.slice(0, 99)).width,
  );
  const isLevel = widest + 6 <= width / (model.across?.total ?? 1);
  const turned = Math.min(Math.max(isLevel ? 0 : widest, ...titles), LONGEST_NAME);
  return Math.max(Math.sin(SLANT) * turned + 4, LINE) + 8;
}

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
export function drawColumnNames(context, model, layout, theme) {
  const { table, stripDepth, rowStrips, columnStrips, bottom } = layout;
  const [{ across, columnNames }, y] = [model, table.y + table.height + 6];
  /** @param {string} text @param {number} x */
  function writeTurned(text, x) {
    context.save();
    context.translate(x, y);
    // Near the left edge there is room only straight down.
    const angle = table.x > Math.cos(SLANT) * LONGEST_NAME ? SLANT : Math.PI / 2;
    context.rotate(-angle);
    context.textAlign = "right";
    context.fillText(fitted(context, text, (bottom - 10) / Math.sin(angle)), 0, 0);
    context.restore();
  }
  [context.font, context.fillStyle] = [fontOf(11), theme.faint];
  for (const [at, { title }] of stripDepth < LEAST_LINE ? [] : rowStrips.entries()) {
    writeTurned(title, table.x - (rowStrips.length - at - 0.45) * stripDepth);
  }
  for (const [at, { title }] of stripDepth < LEAST_LINE ? [] : columnStrips.entries()) {
    const left = table.x + table.width + 10;
    const middle = table.y - (columnStrips.length - at - 0.45) * stripDepth;
    context.fillText(fitted(context, title, layout.width - left), left, middle);
  }
  if (!across) return;
  const { scale } = across;
  if (scale.unit < LEAST_LINE || !columnNames) {
    const hint = columnNames ? "; scroll here to zoom in" : "";
    const text = counted(Math.round(scale.to - scale.from), "column") + hint;
    context.fillText(fitted(context, text, table.width), table.x, y + 6);
    return;
  }
  const isLevel = bottom <= LINE + 8 || widestName(context, model) + 6 <= scale.unit;
  context.fillStyle = theme.ink;
  for (const place of scale.edges(1).slice(0, -1)) {
    const [x, name] = [scale.pixel(place + 0.5), columnNames.get(place) ?? ""];
    if (x < 0 || x > table.width) continue;
    const text = fitted(context, name, scale.unit - 2);
    if (isLevel) context.fillText(text, table.x + x - context.measureText(text).width / 2, y + 6);
    else writeTurned(name, table.x + x);
  }
}
