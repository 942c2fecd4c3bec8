"""A user's labels, of any type, as numbered classes."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.frames import Frame
from covey._inputs.labelled import labelled
from covey._inputs.names import as_names
from covey._inputs.tables import is_missing
from covey._utils.arrays import Indices, Table, index_full


def as_cells(labels: Table) -> NDArray[Any]:
    if isinstance(labels, str | bytes | set) or not np.iterable(labels):
        raise TypeError(f"labels must be a sequence, not one {type(labels).__name__}")
    if isinstance(labels, np.ndarray) and not np.ma.is_masked(labels):
        return np.asarray(labels)
    if len(getattr(labels, "shape", ())) > 1:
        return np.asarray(labels)
    if not hasattr(labels, "tolist") and hasattr(labels, "__array__"):
        return np.asarray(labels)
    # NumPy would make text of the numbers beside any text, and floats of those beside a gap.
    cells = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    return as_names(
        [c.item() if getattr(c, "shape", None) == () and not is_missing(c) else c for c in cells]
    )


def _of_frame(frame: Frame) -> NDArray[Any]:
    if frame.shape[1:]:
        return np.empty(frame.shape)  # which the caller refuses by its shape
    cells = frame.column(0).values
    is_plain = cells.dtype.kind in "biu" or isinstance(
        getattr(frame.native, "dtype", None), np.dtype
    )
    return cells if is_plain else as_names(frame.items(0))


def as_classes(labels: Table) -> tuple[NDArray[Any], Indices]:
    """The distinct labels, ascending if they can be compared, and each row's place among them.

    A missing label, or the number -1, has the place -1.
    """
    table = labelled(labels).values
    cells = _of_frame(table) if isinstance(table, Frame) else as_cells(table)
    if cells.ndim != 1 or not len(cells):
        raise ValueError(f"labels must have one value a row, not the shape {cells.shape}")
    if cells.dtype.kind in "OT":
        return _of_objects(cells.tolist())
    is_used, places = cells == cells, index_full(len(cells), fill=-1)
    if cells.dtype.kind in "if":
        is_used &= cells != -1
    classes, places[is_used] = np.unique(cells[is_used], return_inverse=True)
    return classes, places


def _of_objects(cells: list[Any]) -> tuple[NDArray[Any], Indices]:
    try:
        classes = [c for c in dict.fromkeys(cells) if not (is_missing(c) or c == -1)]
    except TypeError as error:
        raise TypeError("labels must have one value a row, not lists or the like") from error
    with suppress(TypeError):
        classes = sorted(classes)
    place = {label: at for at, label in enumerate(classes)}
    places = np.fromiter((place.get(cell, -1) for cell in cells), np.intp, len(cells))
    are_numbers = set(map(type, classes)) in ({int}, {float}, {bool})
    return np.array(classes) if are_numbers else as_names(classes), places
