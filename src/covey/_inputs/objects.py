"""Points that are any Python objects, for a user's function to measure."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.frames import Frame
from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._inputs.tables import as_numbers
from covey._utils.arrays import Indices, Table, index_range
from covey._utils.saving import saved_as


@saved_as("object_points")
@dataclass
class ObjectPoints(PointSet):
    """Its `values` are a 1-D array of the user's own objects, which are never compared."""

    def _check(self) -> None:
        raise ValueError(
            "the points are Python objects and their metric is a Python function, which a file of "
            "plain arrays cannot hold; use pickle"
        )

    @property
    def layout(self) -> Layout:
        return Layout(1, None)

    def copy(self) -> PointSet:
        return self

    def first_copies(self) -> Indices:
        return index_range(len(self))

    def digest(self, row: int) -> int:
        """Only text is known to print by its value."""
        return zlib.crc32(ascii(item).encode()) if isinstance(item := self.values[row], str) else 0

    @property
    def are_numbers(self) -> bool:
        return False


def are_objects(X: Table) -> bool:
    """Whether it is a sequence, and not a table of numbers, such as a list of equal rows."""
    given = labelled(X)
    if given.lists is not None:
        return True
    if isinstance(table := given.values, np.ndarray):
        return table.ndim not in (0, 2) or (table.ndim == 2 and table.dtype.kind in "SUT")
    if hasattr(table, "shape"):
        return len(table.shape) == 1 and not is_sparse(table)
    first = table[0] if isinstance(table, list | tuple) and len(table) else ()
    if not (isinstance(first, list | tuple) or hasattr(first, "__array__")):
        return True  # though it may have a length and numbers, as a bit vector has
    try:
        return as_numbers(table, "X").ndim != 2
    except (TypeError, ValueError):
        return True


def as_objects(X: Table, name: str) -> NDArray[Any]:
    """A 1-D array of its items."""
    given = labelled(X)
    sequence = given.values if given.lists is None else given.lists
    if isinstance(sequence, Frame):
        sequence = sequence.native if sequence.shape[1:] > (1,) else sequence.items(0)
    is_array = hasattr(sequence, "shape") and given.columns is None
    if isinstance(sequence, str | bytes) or not (is_array or isinstance(sequence, Sequence)):
        raise TypeError(
            f"{name} must be a table of numbers or a sequence of objects, such as a list, not one "
            f"{type(sequence).__name__}"
        )
    is_text = isinstance(sequence, np.ndarray) and sequence.dtype.kind in "SUT"
    return np.fromiter(sequence.tolist() if is_text else sequence, object)


def as_object_points(X: Table, name: str, allow_empty: bool) -> PointSet:
    given = labelled(X)
    objects = as_objects(given, name)
    if not (len(objects) or allow_empty):
        raise ValueError(f"{name} is empty; it needs an object")
    return ObjectPoints(objects, given.names, None, name)
