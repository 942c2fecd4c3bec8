"""From a `HeatMap` to its figure."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from covey._display.heat_map import Colouring, HeatMap
from covey._display.table import cells_of
from covey._utils.arrays import Floats, Indices, index_zeros
from covey._utils.colours import STEPS, UNASSIGNED
from covey.plot._keys import Key, Ramp, Swatches
from covey.plot._layout import lay_out
from covey.plot._side import Side


def _marked_places(heat_map: HeatMap, mark: Iterable[Any] | None) -> list[Indices]:
    """Among the rows, and of the names that no row has, among the columns."""
    if mark is None:
        return [index_zeros(0)] * 2
    wanted = dict.fromkeys(map(str, [mark] if isinstance(mark, str | int) else mark))
    places = []
    for margin in (heat_map.rows, heat_map.columns):
        names = list(map(str, margin.names_or_positions))
        places.append(np.flatnonzero([name in wanted for name in names]))
        for place in places[-1]:
            wanted.pop(names[place], None)
    if wanted:
        raise ValueError(f"mark has {next(iter(wanted))!r}, which names no row or column")
    return places


def _paint_cells(
    ax: Axes, rows: Side, columns: Side, cells: Floats, key: Ramp, colours: Floats | None
) -> None:
    def with_gaps(table: Floats) -> tuple[Floats, Floats, Floats]:
        x, table = columns.with_gaps(table.swapaxes(0, 1), columns.bands)
        return x, *rows.with_gaps(table.swapaxes(0, 1), rows.bands)

    x, y, values = with_gaps(cells)
    colouring: dict[str, Any] = {"cmap": key.scale.cmap, "norm": key.scale.norm}
    ax.pcolorfast(x, y, np.ma.masked_invalid(values), **colouring)
    if key.has_missing:
        is_missing = with_gaps(np.isnan(cells) * 1.0)[2] == 1
        ax.pcolorfast(x, y, is_missing[..., None] * np.array(to_rgba(UNASSIGNED), np.float32))
    if colours is not None:
        ax.pcolorfast(x, y, np.nan_to_num(with_gaps(colours)[2]))
    for side in (rows, columns):
        side.frame(ax)
    for side in (rows, columns):
        side.name_cells(ax)


def paint(
    heat_map: HeatMap,
    scale_for: Callable[[Floats], ScalarMappable],
    mark: Iterable[Any] | None,
    size: tuple[float, float] | None,
) -> tuple[Figure, Axes]:
    """It also gives the heat map the `colouring` that it chose."""
    points, categories = heat_map.table.scaled, heat_map.table.categories
    legends: list[Key] = [
        Swatches(title, list(zip(labels, colours, strict=True)))
        for title, labels, colours in categories.legends(points.columns)
    ]
    marked = _marked_places(heat_map, mark)
    down = Side(True, heat_map.rows, marked[0], legends)
    across = Side(False, heat_map.columns, marked[1], [])
    grid = (down.order, across.order), (down.bands, across.bands)
    cells = cells_of(points, *grid)
    colours = categories.painted(*grid) if len(categories.columns) else None
    is_blank = np.isnan(cells) if colours is None else np.isnan(cells) & (colours[..., 3] == 0)
    scale = scale_for(finite := cells[~np.isnan(cells)])
    low, high = scale.get_clim()
    extend = "both" if np.any((finite < low) | (finite > high)) else "neither"
    key = Ramp(heat_map.label, scale, extend, None, bool(is_blank.any()))
    steps = scale.cmap((np.arange(STEPS) + 0.5) / STEPS)[:, :3]
    heat_map.colouring = Colouring(steps, float(low), float(high))
    from matplotlib import pyplot  # which picks a backend, so only when a figure is needed

    figure = pyplot.figure(figsize=size, layout="none")
    try:
        ax = lay_out(figure, down, across, key, None if size is None else (size[0], size[1]))
        _paint_cells(ax, down, across, cells, key, colours)
    except ValueError:
        pyplot.close(figure)
        raise
    return figure, ax
