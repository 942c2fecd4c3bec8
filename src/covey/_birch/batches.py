"""Reading rows a block at a time, from one table or from batches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from covey._data.dataset import is_bulky
from covey._distance.metrics.table import METRICS
from covey._inputs import lookalikes
from covey._inputs.bits import Bits
from covey._inputs.compact import as_numeric_points
from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, Points, labelled
from covey._inputs.layout import Layout
from covey._inputs.names import joined_names, shown
from covey._inputs.points import as_points
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.tables import as_numbers
from covey._inputs.weights import as_weights
from covey._utils.arrays import NARROW_TYPES, Floats, Names, Table, ones_for_none
from covey._utils.vectors import Rows, as_vectors, is_ready, unit_rows

# A table that needs converting is read this many cells at a time: a memory map stays on disk.
_CELLS_PER_BLOCK = 1 << 22
# Of a table that is read in place, this many rows may keep their scales, at 40 bytes each.
_SCALED_ROWS = 1 << 21
# Squares are summed over weights of up to 1e30 or so.
_SMALLEST, _LARGEST = 1e-130, 1e130
_FOR_MATRIX = "BIRCH needs points. " + lookalikes.matrix_advice("agglomerate")


class Reading(NamedTuple):
    """How rows are taken: in these columns, once they are known, and under cosine at length 1."""

    layout: Layout | None
    metric: str

    @property
    def scales_rows(self) -> bool:
        return METRICS[self.metric].normalise

    def after(self, block: "Block") -> "Reading":
        """The first block fixes the columns."""
        return self._replace(layout=self.layout or block.layout)


class Block(NamedTuple):
    rows: Rows
    weights: Floats | None
    layout: Layout

    def parts(self, size: int) -> Iterator["Block"]:
        for start in range(0, len(self.rows), size):
            stop, rows = min(start + size, len(self.rows)), self.rows
            part = (
                rows[start:stop]
                if isinstance(rows, np.ndarray)
                else rows.take(np.arange(start, stop))
            )
            yield Block(
                part, None if self.weights is None else self.weights[start:stop], self.layout
            )


def _is_row(item: Any) -> bool:
    """And not a table, which may be a series of lists."""
    values = labelled(item).values
    return len(values.shape if hasattr(values, "shape") else np.shape(values)) < 2


def _is_table(X: Any) -> bool:
    if hasattr(X, "shape") or hasattr(X, "__array__") or not isinstance(X, Iterable):
        return True
    if not isinstance(X, list | tuple | str):
        return False
    first = X[0] if len(X) else ()
    first = first[0] if isinstance(first, tuple) and len(first) else first
    if isinstance(first, list):
        return not (first and isinstance(first[0], Iterable))
    return _is_row(first)


def _checked(given: Labelled, weights: Table | None, first_row: int, reading: Reading) -> Block:
    points, layout = as_points(given, allow_empty=True, first_row=first_row), reading.layout
    if layout is None and points.columns is not None and not given.is_declared:
        lookalikes.refuse_ids(points, points.numeric_columns())
    is_tiny = layout is None and 0 < points.magnitude < _SMALLEST
    if (points.magnitude > _LARGEST or is_tiny) and not reading.scales_rows:
        raise ValueError(
            f"X has values of size {points.magnitude:g}, whose squares leave float64; rescale it"
        )
    counts = as_weights(weights, len(points), points.names, least=1, first_row=first_row)
    points = points if layout is None else points.aligned(layout)
    is_worked_out = reading.scales_rows or not is_ready(points.values)
    is_lazy = is_worked_out and is_bulky(points.values.shape)
    rows = as_vectors(points.values) if is_lazy else points.floats
    if reading.scales_rows and len(points):
        rows, flat = unit_rows(rows, None, METRICS[reading.metric], False)
        if flat >= 0:
            raise ValueError(
                f"{points.row_name(flat, first_row)} of X is zero, so it has no direction; drop "
                "it, or use metric='euclidean'"
            )
    return Block(rows, counts, points.layout)


def _refuse_lookalikes(given: Labelled) -> None:
    """In the first table, which fixes the columns."""
    lookalikes.refuse_other_forms(given, _FOR_MATRIX)
    shape = given.values.shape
    if len(shape) == 2 and shape[0] == shape[1] > 1 and not isinstance(given.values, Bits):
        lookalikes.refuse_matrix(as_numeric_points(given, "X", False, False), _FOR_MATRIX)


def _stays_in_place(X: Table, reading: Reading) -> bool:
    """Whether all of it can be read where it lies."""
    if not (isinstance(X, np.ndarray) and X.flags.c_contiguous and X.ndim == 2):
        return False
    if X.dtype == np.float64 and not reading.scales_rows:
        return True
    is_read = X.dtype in (np.float64, *NARROW_TYPES) and is_bulky(X.shape)
    return is_read and (len(X) <= _SCALED_ROWS or not reading.scales_rows)


class TableBlocks:
    """One table, checked in full before any of it is used."""

    def __init__(
        self, X: Table, weights: Table | None, reading: Reading, first_row: int = 0
    ) -> None:
        given = labelled(X)
        if reading.layout is not None:
            reading.layout.refuse_one_point(given, "X")
        if is_sparse(table := given.values):
            table = checked_sparse(table, "X").tocsr()
        elif not hasattr(table, "shape"):
            table = as_numbers(table, "X")
        self.given = given if table is given.values else replace(given, values=table)
        shape = table.shape
        if shape and math.isnan(shape[0]):
            raise ValueError(
                "X is a Dask array of unknown length; call X.compute_chunk_sizes() first, or pass "
                "it to covey.distributed.birch"
            )
        self.reading, self.whole, self.first_row = reading, None, first_row
        if reading.layout is None and not given.is_declared:
            _refuse_lookalikes(self.given)
        is_small = len(shape) != 2 or shape[0] * shape[1] <= _CELLS_PER_BLOCK
        is_whole = is_small or isinstance(table, Frame) or _stays_in_place(table, reading)
        if shape != (0,) and is_whole:
            self.whole = _checked(self.given, weights, first_row, reading)
            self.n_rows, self.weights = len(self.whole.rows), self.whole.weights
            return
        self.n_rows, self.weights = shape[0], None
        if self.n_rows:
            self.weights = as_weights(
                weights, self.n_rows, given.names, least=1, first_row=first_row
            )
        for _ in self:
            pass

    @property
    def names(self) -> Names | None:
        return self.given.names

    def __iter__(self) -> Iterator[Block]:
        if not self.n_rows:
            return
        if self.whole is not None:
            yield self.whole
            return
        step, reading = max(1, _CELLS_PER_BLOCK // self.given.values.shape[1]), self.reading
        for start in range(0, self.n_rows, step):
            weights = None if self.weights is None else self.weights[start : start + step]
            part = replace(self.given, values=self.given.values[start : start + step], names=None)
            block = _checked(part, weights, self.first_row + start, reading)
            reading = reading.after(block)
            yield block


class Batches:
    """Tables, or tuples of a table and its weights, that can be read again and again."""

    n_rows = whole = None

    def __init__(self, batches: Iterable[Any], reading: Reading, is_declared: bool) -> None:
        self.batches, self.reading, self.is_declared = batches, reading, is_declared

    def __iter__(self) -> Iterator[Block]:
        n_read = 0
        # Of each batch in the last reading: its length, its names and its weights.
        self._read: list[tuple[int, Names | None, Floats | None]] = []
        for batch in self.batches:
            is_pair = isinstance(batch, tuple) and len(batch) == 2 and not _is_row(batch[0])
            table, weights = batch if is_pair else (batch, None)
            blocks = TableBlocks(
                Points(table) if self.is_declared else table, weights, self.reading, n_read
            )
            for block in blocks:
                n_read += len(block.rows)
                self.reading = self.reading.after(block)
                yield block
            if blocks.n_rows:
                self._read.append((blocks.n_rows, blocks.names, blocks.weights))

    @property
    def names(self) -> Names | None:
        """Batches that each count from 0 have none."""
        parts = [names for _, names, _ in self._read if names is not None]
        is_named = len(parts) == len(self._read) and any(shown(p) is not None for p in parts)
        return joined_names(parts) if is_named else None

    @property
    def weights(self) -> Floats | None:
        if all(weights is None for *_, weights in self._read):
            return None
        return np.concatenate([ones_for_none(weights, n) for n, _, weights in self._read])


def as_blocks(X: Table, weights: Table | None, reading: Reading) -> TableBlocks | Batches:
    given = labelled(X)
    if _is_table(X := given.values):
        return TableBlocks(given, weights, reading)
    if isinstance(X, Iterator):
        raise TypeError(
            "X is a one-shot iterator, but it must be read more than once; pass a list of batches "
            "or an object whose __iter__ starts afresh, or feed CFTree.insert yourself"
        )
    if weights is not None:
        raise ValueError("with batches, give each its weights as a tuple (batch, weights)")
    return Batches(X, reading, given.is_declared)
