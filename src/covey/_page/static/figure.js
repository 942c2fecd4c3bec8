/** Lays out and draws the trees, the strips and the heat map. */

import { drawBranches } from "./branches.js";
import { asPixel, clusterColour } from "./colours.js";
import { paintGrid } from "./grid.js";
import { drawColumnNames, drawHeights, drawRowNames, namesDepth } from "./labels.js";
import { clamp } from "./numbers.js";
import { Scale } from "./scale.js";

/** @import { Theme } from "./colours.js" */
/** @import { Side, Strip } from "./side.js" */
/** @import { Context } from "./surface.js" */
/** @import { TreeModel } from "./tree_model.js" */

const [AXIS_DEPTH, STRIP_DEPTH, STRIP_GAP, MAX_ROW, MAX_COLUMN] = [34, 14, 2, 40, 64];

/**
 * Its clusters come first.
 * @param {Side} side @returns {Strip[]}
 */
function stripsOf(side) {
  /** @type {Strip["pixelOf"]} */
  const pixelOf = (from, to) => asPixel(clusterColour(side.labelAt((from + to) / 2) ?? -1));
  return side.clusters ? [{ title: "", pixelOf }, ...side.strips] : side.strips;
}

/**
 * Where everything goes, in pixels from the top left corner.
 * @param {Context} context @param {TreeModel} model @param {number} width @param {number} height
 */
function layOut(context, model, width, height) {
  const { down, across } = model;
  const [rowStrips, columnStrips] = [stripsOf(down), across ? stripsOf(across) : []];
  const stripDepth = Math.min(
    STRIP_DEPTH,
    width / 3 / rowStrips.length,
    height / 4 / columnStrips.length,
  );
  const hasTexts = Boolean(model.rows.texts);
  // The tree takes what a narrow table leaves.
  const spare = (hasTexts ? 0.4 : 0.66) - ((across?.total ?? 0) * MAX_COLUMN) / width;
  const treeShare = Math.max(spare, 0.24);
  const treeDepth = down.tree ? Math.round(treeShare * width) : 0;
  const columnTreeDepth = across?.tree ? Math.round(clamp(height / 9, 30, 80)) : 0;
  const x = treeDepth + STRIP_GAP + Math.ceil(rowStrips.length * stripDepth);
  const y = Math.max(
    columnTreeDepth + STRIP_GAP + Math.ceil(columnStrips.length * stripDepth),
    down.tree ? AXIS_DEPTH : 8,
  );
  const names = clamp((hasTexts ? 0.3 : 0.18) * width, 90, 320);
  const cells = Math.max(Math.min(width - x - names, (across?.total ?? 0) * MAX_COLUMN), 0);
  const bottom = Math.min(namesDepth(context, model, cells), height / 4);
  const length = Math.max(Math.min(height - y - bottom, down.total * MAX_ROW), 1);
  const table = { x, y, width: Math.floor(cells), height: Math.floor(length) };
  // A little above the greatest height that is shown, so that the cut can pass that.
  const top = 1.05 * (down.tree?.heightWithin(down.shown) ?? 1);
  return {
    width,
    table,
    treeDepth,
    columnTreeDepth,
    stripDepth,
    rowStrips,
    columnStrips,
    bottom,
    top,
  };
}

/** @typedef {ReturnType<typeof layOut>} Layout */

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
function drawTrees(context, { down, across }, layout, theme) {
  const { table, treeDepth, columnTreeDepth, top } = layout;
  if (down.tree) {
    context.save();
    context.translate(0, table.y);
    drawBranches(context, down, down.tree, treeDepth, top, theme);
    context.restore();
  }
  if (across?.tree) {
    context.save();
    context.transform(0, 1, 1, 0, table.x, 0);
    const height = 1.05 * across.tree.heightWithin(across.shown);
    drawBranches(context, across, across.tree, columnTreeDepth, height, theme);
    context.restore();
  }
}

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
function drawColours(context, { down, across, cells }, layout, theme) {
  const { table, stripDepth, rowStrips, columnStrips } = layout;
  const [paper, depth] = [asPixel(theme.paper), Math.max(stripDepth - STRIP_GAP, 1)];
  for (const [at, { pixelOf }] of rowStrips.entries()) {
    const box = { ...table, x: table.x - (rowStrips.length - at) * stripDepth, width: depth };
    paintGrid(context, box, down.scale, null, pixelOf, paper);
  }
  if (!across || !cells) return;
  for (const [at, { pixelOf }] of columnStrips.entries()) {
    const box = { ...table, y: table.y - (columnStrips.length - at) * stripDepth, height: depth };
    paintGrid(context, box, null, across.scale, (_, __, from, to) => pixelOf(from, to), paper);
  }
  paintGrid(context, table, down.scale, across.scale, cells.pixelAt.bind(cells), paper);

  context.fillStyle = theme.paper;
  for (const y of breaksAlong(down, cells.data.rowStep)) {
    context.fillRect(table.x, table.y + y - 1, table.width, 2);
  }
  for (const x of breaksAlong(across, cells.data.columnStep)) {
    context.fillRect(table.x + x - 1, table.y, 2, table.height);
  }
}

/**
 * The pixels between folds, and between means, which must be seen to span several names.
 * @param {Side} side @param {number} step The places of a mean.
 */
function breaksAlong({ scale, folds }, step) {
  const edges = step > 1 && scale.unit > 4 ? scale.edges(1) : [];
  return [...edges.filter((place) => place % step === 0), ...folds.flat()]
    .map((place) => Math.round(scale.pixel(place)))
    .filter((pixel) => pixel > 0 && pixel < scale.length);
}

/** @param {Context} context @param {TreeModel} model @param {Layout} layout @param {Theme} theme */
function drawMarks(context, { down, across, selected, column, hits }, { table, treeDepth }, theme) {
  context.save();
  context.translate(0, table.y);
  context.beginPath();
  context.rect(0, -1, table.x + table.width + 8, table.height + 2);
  context.clip();
  context.fillStyle = context.strokeStyle = theme.accent;
  const edges = hits ? down.scale.edges(2) : [];
  for (let at = 0; hits && at + 1 < edges.length; at++) {
    if (hits[down.rank(edges[at + 1])] === hits[down.rank(edges[at])]) continue;
    const [near, far] = [down.scale.pixel(edges[at]), down.scale.pixel(edges[at + 1])];
    context.fillRect(table.x + table.width + 1, near, 5, far - near);
  }
  if (selected) {
    const [near, far] = selected.map((place) =>
      clamp(down.scale.pixel(place), -9, table.height + 9),
    );
    const [thickness, right] = [Math.max(far - near, 2), table.x + table.width];
    context.globalAlpha = 0.1;
    context.fillRect(0, near, treeDepth, thickness);
    context.globalAlpha = 1;
    [context.strokeStyle, context.lineWidth] = [theme.ink, 1.5];
    context.strokeRect(treeDepth + 1, near, right - treeDepth - 1, thickness);
    if (across && column !== null) {
      const [left, end] = [column, column + 1].map((place) =>
        clamp(across.scale.pixel(place), 0, table.width),
      );
      context.lineWidth = 3;
      if (end > left) context.strokeRect(table.x + left, near, end - left, thickness);
    }
  }
  context.restore();
}

/**
 * @param {Context} context @param {TreeModel} model
 * @param {number} width @param {number} height @param {Theme} theme
 */
export function drawFigure(context, model, width, height, theme) {
  const layout = layOut(context, model, width, height);
  const { down, across } = model;
  down.scale = new Scale(down.shown, layout.table.height, down.folds);
  if (across) across.scale = new Scale(across.shown, layout.table.width || 1, []);
  const parts = [drawTrees, drawColours, drawMarks, drawHeights, drawRowNames, drawColumnNames];
  for (const draw of parts) draw(context, model, layout, theme);
  return layout;
}
