/** What is under the pointer, or is selected, in words. */

import { counted, written } from "./numbers.js";

/** @import { Target } from "./tree_input.js" */
/** @import { TreeModel } from "./tree_model.js" */

const MOST_ANNOTATIONS = 6;

/** @param {string[]} pair A title, which may be empty, and a value. */
function asLine(pair) {
  return pair.filter(Boolean).join(": ");
}

/** @param {TreeModel} model @param {number} column */
function columnLines({ across, data }, column) {
  const label = across?.labelAt(column);
  const pairs = (data.columns?.fields ?? []).map((field) => [
    field.title,
    written(field.values[column], field),
  ]);
  return (label === undefined ? pairs : [["column cluster", String(label)], ...pairs]).map(asLine);
}

/** @param {TreeModel} model @param {Target} target @returns {string[]} */
export function describeTarget(model, { isCut, span, column, label, strip }) {
  if (isCut) return ["Drag to move the cut"];
  if (label !== undefined)
    return [model.clusterTitle(label), counted(model.clusterSize(label), "row")];
  if (span && span[1] - span[0] > 1) return [model.describeBranch(span)];
  const ofColumn = column === undefined ? [] : columnLines(model, column);
  if (!span) return column === undefined ? [] : [model.columnName(column), ...ofColumn];
  const [{ rows, cells }, row, own] = [model, model.rowAt(span[0]), model.down.labelAt(span[0])];
  const ofRow = row === undefined ? [] : rows.annotations(row).map(asLine);
  return [
    row === undefined ? "A row outside the sample" : rows.name(row),
    column === undefined ? "" : `${model.columnName(column)}: ${cells?.inWords(span[0], column)}`,
    own === undefined ? "" : model.clusterTitle(own),
    ...(strip === undefined ? ofRow.slice(0, MOST_ANNOTATIONS) : [ofRow[strip]]),
    ...ofColumn.slice(0, MOST_ANNOTATIONS),
    rows.texts?.get(row ?? -1) ?? "",
  ].filter(Boolean);
}
