"""Layout: the columns that a model was fitted on, to which later arguments are matched."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._core.arguments import require
from covey._core.arrays import Floats, Indices, Names, Table
from covey._core.saving import saved_as
from covey._inputs.names import as_names, checked_names, name_order
from covey._inputs.tables import as_floats

if TYPE_CHECKING:
    from covey._inputs.points import PointSet


@saved_as("layout")
@dataclass
class Layout:
    count: int
    names: Names | None

    def _check(self) -> None:
        require(self.count > 0, "there are no columns")
        checked_names(self.names, self.count)

    def align(self, points: "PointSet") -> "PointSet":
        """The points with their columns in this order."""
        order = name_order(self.names, points.columns, points.argument, "columns", "all")
        if order is not None:
            return replace(points.with_columns(order), columns=self.names)
        if points.layout.count != self.count:
            raise ValueError(
                f"{points.argument} has {points.layout.count} columns, "
                f"but {self.count} are expected"
            )
        return points

    def by_column(self, table: Table, name: str) -> Floats:
        """A value for each column, or for each two, in this order."""
        values = as_floats(table, name)
        for axis, theirs in enumerate(getattr(table, "axes", ())):
            order = name_order(self.names, as_names(theirs), name, "columns", "any")
            values = values if order is None else values.take(order, axis)
        return values

    def feature_weights(self, w: Table) -> Floats:
        weights = self.by_column(w, "w").copy()
        if weights.shape != (self.count,):
            raise ValueError(
                f"w must have a weight for each of {self.count} columns, not {weights.shape}"
            )
        if not (np.all((weights >= 0) & (weights < np.inf)) and weights.any()):
            raise ValueError("w must be finite and not negative, and not all 0")
        return weights

    def chosen(self, columns: Any, name: str) -> Indices:
        """The places of columns that are given by name, by place or as a mask."""
        count = self.count
        chosen = np.atleast_1d(list(columns) if isinstance(columns, set | frozenset) else columns)
        if chosen.dtype.kind in "UO" and self.names is not None:
            position = {column: at for at, column in enumerate(self.names)}
            chosen = np.array([position.get(column, count) for column in chosen])
        if chosen.dtype.kind == "b" and chosen.shape == (count,):
            chosen = np.flatnonzero(chosen)
        if not (
            chosen.ndim == 1
            and chosen.size
            and chosen.dtype.kind in "iu"
            and -count <= chosen.min() <= chosen.max() < count
            and len(np.unique(chosen % count)) == len(chosen)
        ):
            raise ValueError(
                f"{name} must list distinct columns among the {count} there, not {columns!r}"
            )
        return np.asarray(chosen % count, np.intp)
