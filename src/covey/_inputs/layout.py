"""Layout: the columns that a model was fitted on, to which later arguments are matched."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, labelled
from covey._inputs.names import checked_names, name_order
from covey._inputs.tables import as_floats
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names, Table
from covey._utils.saving import saved_as


@saved_as("layout")
@dataclass
class Layout:
    count: int
    names: Names | None

    def _check(self) -> None:
        require(self.count > 0, "there are no columns")
        checked_names(self.names, self.count)

    def refuse_one_point(self, given: Labelled, name: str) -> None:
        """One that is not in a table of one row."""
        values = given.values
        if getattr(values, "ndim", 0) == 2:
            return
        is_list = isinstance(values, list | tuple) and all(map(np.isscalar, values[:1]))
        shape = (len(values),) if is_list else getattr(values, "shape", None)
        if shape != (self.count,) or self.count == 1:
            return
        if given.names is not None:
            is_from_xarray = isinstance(values, Frame) and values.is_from_xarray
            way = f"pandas.DataFrame([{name}{'.to_pandas()' * is_from_xarray}])"
        else:
            way = f"{name}.reshape(1, -1)" if hasattr(values, "reshape") else f"[{name}]"
        raise ValueError(
            f"{name} must be 2-D, with a row for each point, not of shape {shape}; for one point, "
            f"pass {way}"
        )

    def by_column(self, table: Table, name: str) -> Floats:
        """A value for each column, or for each two, in this order."""
        given = labelled(table)
        values = as_floats(given, name)
        # A square frame that has no index lists its rows as it does its columns.
        rows = given.columns if given.names is None else given.names
        for axis, theirs in enumerate((rows, given.columns)):
            order = name_order(self.names, theirs, name, "columns", "any")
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
