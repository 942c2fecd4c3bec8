"""Annotations of a table's rows or columns, with their colours."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np

from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, labelled
from covey._inputs.labels import as_cells
from covey._inputs.mixed import CATEGORIES, DATES, DURATIONS, NUMBERS, Column, as_mixed_points
from covey._inputs.names import as_names, name_order, shown
from covey._utils.arrays import Floats, Indices, Names, Table, index_zeros, renumbered
from covey._utils.colours import DISTINCT, UNASSIGNED, from_hex, gradient, palette

# No reader could tell more apart.
MAX_CATEGORIES = 60
# With no white, which would look like no strip at all.
_GRADIENTS = (
    ("#ddf2d8", "#55b066", "#004420"),
    ("#eae8f4", "#8c84be", "#400080"),
    ("#fee2c6", "#f57a26", "#802800"),
    ("#d8e8f6", "#549ccc", "#08306c"),
    ("#243c6e", "#908a74", "#fee838"),
    ("#fddcd8", "#e4489a", "#48006a"),
)
# From the names of some annotations, those of the rows that they are to be matched to.
NamesFor: TypeAlias = Callable[[Names | None], Names | None]


@dataclass
class Annotation:
    title: str
    # The key of categories holds those that occur, in the order of a legend.
    column: Column
    # One for each category; or the steps from the least value to the greatest.
    colours: Floats

    @property
    def has_categories(self) -> bool:
        return self.column.kind == CATEGORIES

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.column.values).any())

    @property
    def ends(self) -> tuple[float, float]:
        return float(np.nanmin(self.column.values)), float(np.nanmax(self.column.values))

    @property
    def limits(self) -> tuple[float, float]:
        """Of the colours. A constant is in their middle."""
        low, high = self.ends
        return (low, high) if low < high else (low - max(abs(low), 1), low + max(abs(low), 1))

    def painted(self) -> Floats:
        """A colour for each row."""
        places, count = self.column.values, len(self.colours)
        if not self.has_categories:
            low, high = self.limits
            places = np.minimum((places / 2 - low / 2) / (high / 2 - low / 2) * count, count - 1)
        colours = np.vstack([self.colours, from_hex([UNASSIGNED])])
        return colours[np.nan_to_num(places, nan=-1).astype(np.intp)]

    def take(self, rows: Indices) -> "Annotation":
        return replace(self, column=self.column._replace(values=self.column.values[rows]))


def _named_columns(annotations: Table, argument: str) -> list[tuple[Any, Labelled]]:
    if isinstance(annotations, dict):
        return [(title, _one_column(labelled(x), argument)) for title, x in annotations.items()]
    given = labelled(annotations)
    if given.columns is None:
        return [(getattr(given.values, "title", None), _one_column(given, argument))]
    return [(title, given.with_columns(np.array([at]))) for at, title in enumerate(given.columns)]


def _one_column(given: Labelled, argument: str) -> Labelled:
    if isinstance(cells := given.values, Frame):
        return replace(given, values=cells.as_table())
    if isinstance(cells, str) or not np.iterable(cells):
        raise TypeError(f"{argument} must be a series or a frame, not one {type(cells).__name__}")
    return replace(given, values=as_cells(cells)[:, None])


def _column(cells: Labelled, names_for: NamesFor, count: int, argument: str) -> Column:
    """In the order of the table. Where both have names, the annotations may have more rows."""
    points = as_mixed_points(cells.in_local_time(), argument, allow_gaps=True, allow_empty=False)
    column, theirs = points.column(0), cells.names
    values, names = column.values, names_for(theirs)
    if (own := shown(names)) is not None and theirs is not None and len(theirs) > count:
        wanted = set(map(str, own))
        is_wanted = np.array([str(name) in wanted for name in theirs])
        values, theirs = values[is_wanted], as_names(theirs[is_wanted].tolist())
    order = name_order(names, theirs, argument, "rows")
    if len(values) != count:
        raise ValueError(f"{argument} must have {count} rows, not {len(points)}")
    return column._replace(values=values if order is None else values[order])


def written(value: float, column: Column) -> str:
    if column.kind == DATES:
        return str(np.datetime_as_string(column.key + np.timedelta64(round(value), "s"), "auto"))
    return str(timedelta(seconds=round(value))) if column.kind == DURATIONS else f"{value:g}"


def _sort_key(category: Any) -> Any:
    """So that "day 2" comes before "day 10"."""
    if not isinstance(category, str):
        return category
    return re.sub(r"\d+", lambda run: run[0].zfill(20), category)


def in_legend_order(categories: list[Any]) -> list[Any]:
    with suppress(TypeError):
        return sorted(categories, key=_sort_key)
    return categories


def as_categories(column: Column) -> Column:
    """With only those that occur, in the order of a legend."""
    codes = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    used = np.unique(codes[codes >= 0]).tolist()
    if column.kind == CATEGORIES:
        with suppress(TypeError):
            used = sorted(used, key=lambda code: _sort_key(column.key[code]))
    numbers = index_zeros(max(used, default=0) + 1)
    numbers[used] = range(len(used))
    values = np.where(codes < 0, np.nan, renumbered(codes, numbers))
    return Column(values, CATEGORIES, [column.key[code] for code in used])


class Annotator:
    """Gives each annotation other colours than the last, while there are any."""

    def __init__(self, colours_taken: int) -> None:
        self.colours_taken, self.gradients_taken = colours_taken, 0

    def take_colours_of(self, annotation: Annotation) -> None:
        if annotation.has_categories:
            self.colours_taken += len(annotation.colours)
        else:
            self.gradients_taken += 1

    def read(
        self, annotations: Table | None, names_for: NamesFor, count: int, argument: str
    ) -> Iterator[Annotation]:
        if annotations is None:
            return
        for name, cells in _named_columns(annotations, argument):
            column = _column(cells, names_for, count, argument)
            if column.kind in (NUMBERS, DATES, DURATIONS) and not np.isnan(column.values).all():
                colours = gradient(from_hex(_GRADIENTS[self.gradients_taken % len(_GRADIENTS)]))
            else:
                column, taken = as_categories(column), self.colours_taken
                first = taken if taken + len(column.key) <= len(DISTINCT) else 0
                colours = palette(first + len(column.key))[first:-1]
            annotation = Annotation("" if name is None else str(name), column, colours)
            self.take_colours_of(annotation)
            yield annotation
