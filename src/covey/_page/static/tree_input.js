/** What the pointer and the keys do in the tree view's figure. */

import { cutPixel } from "./labels.js";
import { clamp, rounded } from "./numbers.js";
import { describeTarget } from "./tree_words.js";

/** @import { Layout } from "./figure.js" */
/** @import { TreeModel } from "./tree_model.js" */
/** @import { TreeView } from "./tree_view.js" */
/** @import { Span } from "./types.js" */

// In pixels: how near the pointer must come to a line, and how far a click may slip.
const [GRIP, SLIP] = [7, 4];
const [KEY_ZOOM, WHEEL_PIXELS_TO_DOUBLE, WHEEL_LINE] = [2, 200, 30];

/**
 * @typedef {object} Target What lies under the pointer.
 * @property {boolean} [isCut]
 * @property {Span} [span]
 * @property {number} [column]
 * @property {number} [label]
 * @property {number} [strip] Among the rows' annotations.
 */

/** @param {TreeModel} model @param {Layout} layout @param {MouseEvent} event @returns {Target} */
function targetOf(model, layout, { offsetX: x, offsetY }) {
  const { down, across } = model;
  const { table, treeDepth, top, stripDepth } = layout;
  const y = offsetY - table.y;
  const isOnLine = Math.abs(x - cutPixel(model, layout)) < GRIP && model.cutLevel <= top;
  if (down.tree && (isOnLine || (y < 0 && x < treeDepth + GRIP))) return { isCut: true };
  const isInTable = across && x >= table.x && x < table.x + table.width;
  const column = isInTable ? Math.floor(across.scale.place(x - table.x)) : undefined;
  if (y < 0 || y >= table.height) return { column };
  const place = Math.floor(down.scale.place(y));
  const fold = down.scale.foldAt(place);
  if (down.tree && x < treeDepth) {
    const { tree } = down;
    const height = top * (1 - (x - GRIP) / treeDepth);
    const span = tree.span(tree.descend(place, (node) => tree.heights[node] <= height));
    return { span: fold && span[0] >= fold[0] && span[1] <= fold[1] ? fold : span };
  }
  if (fold) return { span: fold };
  const strip = down.strips.length - Math.ceil((table.x - x) / stripDepth);
  if (down.clusters && strip < 0) return { label: down.labelAt(place) };
  return { span: [place, place + 1], column, strip: down.strips[strip] ? strip : undefined };
}

/** @param {TreeView} view */
export function followPointer(view) {
  const { model, surface } = view;
  const { canvas } = surface;
  const { down, across } = model;
  const targetAt = (/** @type {MouseEvent} */ event) =>
    view.layout ? targetOf(model, view.layout, event) : {};
  /** @type {Map<number, PointerEvent>} The last event of each pointer that is down. */
  const pressed = new Map();
  let [isCutting, travel] = [false, 0];

  /** @param {MouseEvent} event */
  function moveCut({ offsetX }) {
    if (!view.layout) return;
    const { top, treeDepth } = view.layout;
    model.setCut({ height: rounded(top * (1 - Math.max(offsetX, 0) / treeDepth), 4) });
    view.update();
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
    [isCutting, travel] = [Boolean(targetAt(event).isCut), pressed.size > 1 ? SLIP : 0];
  };
  canvas.onpointermove = (event) => {
    const last = pressed.get(event.pointerId);
    if (!last) {
      const target = targetAt(event);
      canvas.style.cursor = target.isCut ? "ew-resize" : "";
      surface.showTip(describeTarget(model, target), event);
      return;
    }
    pressed.set(event.pointerId, event);
    const [right, lower] = [event.clientX - last.clientX, event.clientY - last.clientY];
    travel += Math.hypot(right, lower);
    surface.showTip([]);
    if (isCutting) return moveCut(event);
    const other = [...pressed.values()].find((one) => one !== event);
    if (other) {
      const apart = (/** @type {PointerEvent} */ one) =>
        Math.max(Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY), GRIP);
      const pivot = other.clientY - canvas.getBoundingClientRect().y - (view.layout?.table.y ?? 0);
      down.zoom(apart(event) / apart(last), clamp(pivot, 0, down.scale.length));
    } else {
      down.pan(-lower);
      across?.pan(-right);
    }
    view.redraw();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    pressed.delete(event.pointerId);
  };
  canvas.onclick = (event) => {
    if (travel >= SLIP) return;
    const { isCut, span, column, label } = targetAt(event);
    if (isCut) return event.offsetY < (view.layout?.table.y ?? 0) ? moveCut(event) : undefined;
    if (label !== undefined) model.selectCluster(label);
    else model.select(span ?? null, span ? column : null);
    view.update();
  };
  canvas.ondblclick = (event) => {
    if (targetAt(event).isCut) return;
    model.zoomToSelected();
    view.update();
  };
  /** @param {WheelEvent} event */
  function onWheel(event) {
    // Where there is nothing to zoom out to, the wheel scrolls a notebook or a narrow page.
    const isAllShown = [down, across].every((side) => !side || side.isAllShown);
    if (!view.layout || (isAllShown && event.deltaY > 0 && !event.ctrlKey)) return;
    event.preventDefault();
    const { x, y, width, height } = view.layout.table;
    // Some systems turn a shifted wheel sideways, and a pinch comes with the control key.
    const turn =
      (event.deltaY || (event.shiftKey ? event.deltaX : 0)) * (event.deltaMode ? WHEEL_LINE : 1);
    const factor = 2 ** clamp((-turn * (event.ctrlKey ? 4 : 1)) / WHEEL_PIXELS_TO_DOUBLE, -2, 2);
    const isBeside = event.offsetY < y || event.offsetY > y + height;
    if (!event.shiftKey && Math.abs(event.deltaX) > Math.abs(event.deltaY))
      across?.pan(event.deltaX);
    else if (across && (event.shiftKey || (isBeside && event.offsetX > x))) {
      across.zoom(factor, clamp(event.offsetX - x, 0, width));
    } else down.zoom(factor, clamp(event.offsetY - y, 0, height));
    surface.showTip([]);
    view.redraw();
  }
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

/**
 * Select the row or fold so many places on, in the same column.
 * @param {TreeModel} model @param {number} rows @param {number} columns
 */
function step(model, rows, columns) {
  const { down, across, selected } = model;
  const [from, to] = selected ?? [Math.floor(down.shown[0]), Math.floor(down.shown[0])];
  const place = clamp(Math.round(rows > 0 ? to - 1 + rows : from + rows), 0, down.total - 1);
  const fold = down.scale.foldAt(place);
  let column = null;
  if (across) {
    const next = model.column === null ? Math.floor(across.shown[0]) : model.column + columns;
    column = clamp(next, 0, across.total - 1);
    across.reveal([column, column + 1]);
  }
  model.select(fold ?? [place, place + 1], column);
  down.reveal(model.selected ?? down.shown);
}

/**
 * Around what is selected, if that is shown.
 * @param {TreeModel} model @param {number} factor
 */
export function zoomRows({ down, selected }, factor) {
  const pixel = selected ? down.scale.pixel((selected[0] + selected[1]) / 2) : -1;
  down.zoom(factor, pixel >= 0 && pixel <= down.scale.length ? pixel : undefined);
}

/** @param {TreeView} view */
export function followKeys(view) {
  const { model } = view;
  const { down, across } = model;
  const screenful = () => Math.max(Math.round((down.shown[1] - down.shown[0]) / 2), 1);
  const columnPixel = () =>
    model.column === null ? undefined : across?.scale.pixel(model.column + 0.5);
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowUp: () => step(model, -1, 0),
    ArrowDown: () => step(model, 1, 0),
    ArrowLeft: () => step(model, 0, -1),
    ArrowRight: () => step(model, 0, 1),
    PageUp: () => step(model, -screenful(), 0),
    PageDown: () => step(model, screenful(), 0),
    Home: () => step(model, -down.total, 0),
    End: () => step(model, down.total, 0),
    "+": () => zoomRows(model, KEY_ZOOM),
    "=": () => zoomRows(model, KEY_ZOOM),
    "-": () => zoomRows(model, 1 / KEY_ZOOM),
    ">": () => across?.zoom(KEY_ZOOM, columnPixel()),
    "<": () => across?.zoom(1 / KEY_ZOOM, columnPixel()),
    0: () => model.showAll(),
    "]": () => model.setCut({ count: model.count + 1 }),
    "[": () => model.setCut({ count: model.count - 1 }),
    Enter: () => model.zoomToSelected(),
    Escape: () => model.select(null),
    w: () => model.selectParent(),
    f: () => model.toggleFold(),
  };
  view.surface.canvas.onkeydown = (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    // Some layouts type a bracket with AltGr, which shows as both Control and Alt.
    if (!action || event.metaKey || (event.ctrlKey && !event.altKey)) return;
    event.preventDefault();
    action();
    view.update();
  };
}
