"""Annotations of a table's rows or columns, as strips of colour with their keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb

from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, labelled
from covey._inputs.labels import as_cells
from covey._inputs.mixed import CATEGORIES, DATES, DURATIONS, NUMBERS, Column, as_mixed_points
from covey._inputs.names import as_names, name_order, shown
from covey._utils.arrays import Floats, Names, Table
from covey.plot._keys import Key, Ramp, Swatches
from covey.plot._style import DISTINCT, UNASSIGNED, palette

# No reader could tell more apart.
MAX_CATEGORIES = 60
_RAMPS = ("Greens", "Purples", "Oranges", "Blues", "cividis", "RdPu")


class Strip(NamedTuple):
    title: str
    # An RGB row for each row of the table.
    colours: Floats
    key: Key


def _named_columns(annotations: Table, argument: str) -> list[tuple[Any, Labelled]]:
    if isinstance(annotations, dict):
        return [
            (title, _one_column(labelled(cells), argument)) for title, cells in annotations.items()
        ]
    given = labelled(annotations)
    if given.columns is None:
        return [(getattr(given.values, "title", None), _one_column(given, argument))]
    return [(title, given.with_columns(np.array([at]))) for at, title in enumerate(given.columns)]


def _one_column(given: Labelled, argument: str) -> Labelled:
    if isinstance(cells := given.values, Frame):
        return replace(given, values=cells.as_table())
    if isinstance(cells, str) or not np.iterable(cells):
        raise TypeError(f"{argument} must be a series or a frame, not one {type(cells).__name__}")
    return replace(
        given,
        values=as_cells(cells)[:, None],
    )


def _column(cells: Labelled, names: Names | None, count: int, argument: str) -> Column:
    """In the order of the table. Where both have names, the annotations may have more rows."""
    points = as_mixed_points(cells, argument, allow_gaps=True, allow_empty=False)
    column, theirs = points.column(0), cells.names
    values = column.values
    if (
        shown(names) is not None
        and names is not None
        and theirs is not None
        and len(theirs) > count
    ):
        wanted = set(map(str, names))
        is_wanted = np.array([str(name) in wanted for name in theirs])
        values, theirs = values[is_wanted], as_names(theirs[is_wanted].tolist())
    order = name_order(names, theirs, argument, "rows")
    if len(values) != count:
        raise ValueError(f"{argument} must have {count} rows, not {len(points)}")
    return column._replace(values=values if order is None else values[order])


def _of_numbers(title: str, column: Column, cmap: str) -> Strip:
    values, is_missing = column.values, np.isnan(column.values)
    ends = float(np.nanmin(values)), float(np.nanmax(values))
    # With no white, which would look like no strip at all.
    scale = ScalarMappable(
        Normalize(*ends), ListedColormap(colormaps[cmap](np.linspace(0.15, 1, 256)))
    )
    ticks = None
    if column.kind != NUMBERS or ends[0] == ends[1]:
        ticks = {end: _written(end, column) for end in ends}
    key = Ramp(title, scale, ticks=ticks, has_missing=bool(is_missing.any()))
    if ends[0] == ends[1]:
        scale.set_clim(ends[0] - max(abs(ends[0]), 1), ends[0] + max(abs(ends[0]), 1))
    colours = np.where(is_missing[:, None], to_rgb(UNASSIGNED), scale.to_rgba(values)[:, :3])
    return Strip(title, colours, key)


def _written(value: float, column: Column) -> str:
    if column.kind == DATES:
        return str(np.datetime_as_string(column.key + np.timedelta64(round(value), "s"), "auto"))
    return str(timedelta(seconds=round(value))) if column.kind == DURATIONS else f"{value:g}"


def _sort_key(category: Any) -> Any:
    """So that "day 2" comes before "day 10"."""
    return (
        re.sub(r"\d+", lambda run: run[0].zfill(20), category)
        if isinstance(category, str)
        else category
    )


def in_legend_order(categories: list[Any]) -> list[Any]:
    with suppress(TypeError):
        return sorted(categories, key=_sort_key)
    return categories


def _of_categories(title: str, column: Column, first_colour: int, argument: str) -> Strip:
    codes = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    used = np.unique(codes[codes >= 0]).tolist()
    if len(used) > MAX_CATEGORIES:
        raise ValueError(
            f"{argument} has {len(used)} categories in {title!r}, and a legend holds up to "
            f"{MAX_CATEGORIES}; group the rare ones, or leave that column out"
        )
    if column.kind == CATEGORIES:
        with suppress(TypeError):
            used = sorted(used, key=lambda code: _sort_key(column.key[code]))
    first = first_colour if first_colour + len(used) <= len(DISTINCT) else 0
    colours = np.tile(to_rgb(UNASSIGNED), (max(used, default=0) + 2, 1))
    colours[used] = palette(first + len(used))[first:-1]
    entries = [(column.key[code], colours[code]) for code in used]
    entries += [("missing", colours[-1])] * bool(codes.min() < 0)
    return Strip(title, colours[codes], Swatches(title, entries))


class Annotator:
    """Gives each strip of a figure other colours than the last, while there are any."""

    def __init__(self, colours_taken: int) -> None:
        self.colours_taken, self.ramps_taken = colours_taken, 0

    def strips(
        self, annotations: Table | None, names: Names | None, count: int, argument: str
    ) -> Iterator[Strip]:
        if annotations is None:
            return
        for name, cells in _named_columns(annotations, argument):
            title = "" if name is None else str(name)
            column = _column(cells, names, count, argument)
            if column.kind in (NUMBERS, DATES, DURATIONS) and not np.isnan(column.values).all():
                yield _of_numbers(title, column, _RAMPS[self.ramps_taken % len(_RAMPS)])
                self.ramps_taken += 1
            else:
                yield _of_categories(title, column, self.colours_taken, argument)
                self.colours_taken += len(np.unique(column.values[~np.isnan(column.values)]))
