"""A heat map's data: its cells if they fit, and else the means of neighboring ones."""

import math

import numpy as np

from covey._display.heat_map import Colouring, HeatMap
from covey._display.table import HeatTable, cells_of, has_both_signs, reach_around
from covey._inputs.mixed import ORDERED, MixedPoints
from covey._page.document import Content, Document
from covey._page.rows import format_of
from covey._utils.arrays import Floats, Indices, index_range, renumbered
from covey._utils.colours import as_hex, from_hex, gradient

_MAX_CELLS, _MAX_FLOAT64_CELLS = 2_400_000, 1_000_000
# Rows are averaged before so many columns are.
_KEPT_COLUMNS = 12_000
# The figures' default maps: ColorBrewer's RdBu, by Cynthia Brewer, and viridis.
_DIVERGING = "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f"
_SEQUENTIAL = "440154 482475 414487 355f8d 2a788e 21918c 22a884 44bf70 7ad151 bddf26 fde725"


def _steps(height: int, width: int) -> tuple[int, int]:
    """How many rows and columns each cell stands for."""
    across = math.ceil(width / max(_KEPT_COLUMNS, _MAX_CELLS // height))
    return math.ceil(height / (_MAX_CELLS // math.ceil(width / across))), across


def _usual_colouring(cells: Floats) -> Colouring:
    values = cells[~np.isnan(cells)]
    if has_both_signs(values):
        stops, high = _DIVERGING, reach_around(values, 0)
        low = -high
    else:
        stops, (low, high) = _SEQUENTIAL, (values.min(), values.max()) if values.size else (0, 1)
    return Colouring(gradient(from_hex(f"#{code}" for code in stops.split())), low, high)


def _narrowed(values: Floats, units: Floats | float) -> tuple[str, bool]:
    """The type to store them in, and whether it rounds any.

    It may move no whole number, and no value by a visible share of its unit.
    """
    if values.size <= _MAX_FLOAT64_CELLS:
        return "float64", False
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.abs(values.astype(np.float32) - values)
    is_rounded, is_moved = errors > 0, (errors > 1e-3 * units) | (errors > 1e-7 * np.abs(values))
    if np.any(is_moved | (is_rounded & (values == np.floor(values)))):
        return "float64", False
    return "float32", bool(is_rounded.any())


def _formats(points: MixedPoints, order: Indices, values: Floats) -> list[Content]:
    formats = []
    for at, cells in zip(order.tolist(), values.T, strict=True):
        column = points.column(at)
        if isinstance(column.key, list):  # of which it keeps what the cells show
            used = set(np.floor(cells + 0.5).tolist()) if column.kind == ORDERED else set()
            labels = [label if code in used else "" for code, label in enumerate(column.key)]
            column = column._replace(key=labels if used else [])
        formats.append(format_of(column))
    return formats


def _categories(table: HeatTable, codes: Indices, document: Document) -> Content:
    categories, used = table.categories, np.unique(codes[codes >= 0])
    numbers = used.searchsorted(index_range(len(categories.labels)))
    labels = [categories.labels[code] for code in used]
    shown = set(labels)
    legends = []
    for title, own, colours in categories.legends(table.given.columns):
        entries = [pair for pair in zip(own, as_hex(colours), strict=True) if pair[0] in shown]
        legends.append({"title": title, "entries": entries})
    return {
        "codes": document.array(renumbered(codes, numbers)),
        "labels": labels,
        "colours": as_hex(categories.colours[used]),
        "legends": legends,
    }


def cells_content(heat_map: HeatMap, document: Document) -> Content:
    table, orders = heat_map.table, (heat_map.rows.order, heat_map.columns.order)
    (height, width), scaling = table.given.shape, table.scaling
    down, across = _steps(height, width)
    bands = index_range(height)[::down], index_range(width)[::across]
    values = cells_of(table.scaled, orders, bands)
    colours, low, high = heat_map.colouring or _usual_colouring(values)
    content: Content = {"rowStep": down, "columnStep": across, "label": heat_map.label}
    content |= {"colouring": {"colours": as_hex(colours), "low": float(low), "high": float(high)}}
    content |= {"scaling": None, "formats": None, "categories": None}

    units: Floats | float = high - low
    # The user's own values, unless a mean would mix their units.
    if scaling is not None and (down if scaling.by_row else across) == 1:
        values = np.where(np.isnan(values), np.nan, cells_of(table.given, orders, bands))
        order = orders[0 if scaling.by_row else 1]
        units = units * scaling.units[order].reshape((-1, 1) if scaling.by_row else -1)
        content["scaling"] = {
            "byRow": scaling.by_row,
            "origins": document.array(scaling.origins[order], "float64"),
            "units": document.array(scaling.units[order], "float64"),
        }
        if isinstance(table.given, MixedPoints):
            content["formats"] = _formats(table.given, order, values)
    if len(table.categories.columns):
        codes = table.categories.commonest(orders, bands)
        content["categories"] = _categories(table, codes, document)
    kind, is_rounded = _narrowed(values, units)
    content["values"] = document.array(values, kind)

    parts = [f"{step:,} {what}" for step, what in ((down, "rows"), (across, "columns")) if step > 1]
    if parts:
        document.notes.append(f"The heat map holds means, each of {' by '.join(parts)}.")
    elif is_rounded:
        document.notes.append("The heat map's values are rounded to about seven digits.")
    return content
