"""Whatever a user passes, taken apart into its cells and the names of its rows and columns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey._inputs.frames import Frame, as_frame
from covey._inputs.names import as_names, checked_names, name_order
from covey._inputs.sparse import is_sparse
from covey._utils.arrays import Indices, Names, Table
from covey._utils.saving import Saved

_PLAIN = (list, tuple, range, str, int, float, np.generic)


class Points(Saved):
    """A table whose rows are points, with each cell meant as given. It serves wherever X does.

    covey refuses a table that looks like something else: a matrix of distances or similarities,
    packed bits, a frame with a column of ids, or places whose columns' names do not say which is
    the latitude. Wrap it in this if it is not. It is not copied, and keeps its names.

    Examples
    --------
    >>> covey.agglomerate(covey.Points([[0, 1], [1, 0]]), "single")
    Dendrogram(2 leaves, single linkage, height 1.414)
    """

    def __init__(self, X: Table) -> None:
        self.table: Table = X.table if isinstance(X, Points) else X

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.table, dtype) if copy else np.asarray(self.table, dtype)

    def __repr__(self) -> str:
        return f"Points({self.table!r})"


@dataclass(slots=True)
class Labelled:
    """Nothing in it is checked yet."""

    # An array, a `Frame`, a sparse matrix, `Bits`, nested lists, or anything that NumPy may read.
    values: Any
    names: Names | None = None
    columns: Names | None = None
    # It came as `Points`.
    is_declared: bool = False
    # If `values` was made of a sequence of lists: that sequence.
    lists: Any = None
    # It came as a list of pairs; and those in no order, so that only names can place its rows.
    lists_pairs: bool = False
    is_unordered: bool = False

    @property
    def native(self) -> Table:
        """Its cells as another library can take them. A frame keeps its names."""
        return self.values.native if isinstance(self.values, Frame) else self.values

    def in_local_time(self) -> "Labelled":
        """For a reader, and not for distances."""
        is_read = isinstance(self.values, Frame)
        return replace(self, values=self.values.in_local_time()) if is_read else self

    def with_columns(self, chosen: Indices) -> "Labelled":
        assert self.columns is not None
        table = self.values
        part = Frame(table.take(slice(None), chosen)) if is_frame(table) else table[:, chosen]
        return replace(self, values=part, columns=self.columns[chosen])


def is_frame(values: Any) -> bool:
    """Of a `Labelled`'s values."""
    return isinstance(values, Frame) and len(values.shape) == 2


def _stacked(cells: NDArray[Any]) -> NDArray[Any] | None:
    """A column of equally long lists or arrays as their table, in their own type."""
    if cells.ndim == 2:
        return cells
    if cells.dtype != object or not len(cells):
        return None
    is_list = isinstance(cells[0], list | tuple) or np.ndim(cells[0]) == 1
    if not (is_list and all(hasattr(c, "__len__") and len(c) == len(cells[0]) for c in cells)):
        return None
    try:
        table = np.array(cells.tolist())
    except ValueError:
        return None
    # NumPy would make text of the numbers beside any text.
    return np.array(cells.tolist(), object) if table.dtype.kind in "SU" else table


def _of_frame(frame: Frame) -> Labelled:
    is_column = frame.shape[1:] in ((), (1,)) and len(frame)
    if is_column and (table := _stacked(cells := frame.column(0).values)) is not None:
        is_table = frame.shape[1:] and isinstance(cells[0], list | tuple | np.ndarray)
        return Labelled(table, frame.names, lists=None if is_table else frame)
    return Labelled(frame, frame.names, frame.columns)


def labelled(X: Table) -> Labelled:
    """A lazy frame is computed here, so whoever needs X twice keeps the result."""
    if type(X) is Labelled:
        return X
    if type(X) is np.ndarray and X.ndim == 2:
        return Labelled(X)
    if isinstance(X, np.ndarray):
        table = _stacked(X) if X.ndim == 1 and X.dtype.hasobject else None
        return Labelled(X) if table is None else Labelled(table, lists=X)
    if X is None or isinstance(X, _PLAIN) or is_sparse(X):
        return Labelled(X)
    if isinstance(X, Points):
        return replace(labelled(X.table), is_declared=True)
    if isinstance(X, Frame):
        return _of_frame(X)
    if hasattr(type(X), "bitorder"):  # `Bits`, which reads its own bytes through this
        return Labelled(X, checked_names(X.names, len(X)))
    if isinstance(X, dict):
        return Labelled(list(X.values()), as_names(X))
    if (frame := as_frame(X)) is not None:
        return _of_frame(frame)
    if hasattr(X, "data") and hasattr(X, "ids"):  # as scikit-bio's matrices have
        return Labelled(np.asarray(X.data), as_names(X.ids), as_names(X.ids))
    return Labelled(X)


def declared(X: Table) -> Labelled:
    """As `Points` would give it."""
    return replace(labelled(X), is_declared=True)


def by_row(
    values: NDArray[Any], given: Labelled, names: Names | None, argument: str
) -> NDArray[Any]:
    """The values of a row-wise argument, in the order of the rows with these names."""
    order = name_order(names, given.names, argument, "rows")
    return values if order is None else values[order]
