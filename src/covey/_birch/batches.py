"""Reading rows a block at a time, from one table or from batches."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from covey._core.arrays import Floats, Names, Table
from covey._inputs.points import Layout, Points, as_points, as_weights
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.tables import as_numbers, is_frame, is_lazy_frame

# A table that needs converting is read this many cells at a time: a memory map stays on disk.
_CELLS_A_BLOCK = 1 << 22
# Squares are summed over weights of up to 1e30 or so.
_SMALLEST, _LARGEST = 1e-130, 1e130


class Block(NamedTuple):
    points: Points
    weights: Floats | None


def _is_table(X: Any) -> bool:
    if hasattr(X, "shape") or hasattr(X, "__array__") or not isinstance(X, Iterable):
        return True
    if not isinstance(X, list | tuple | str):
        return False
    first = X[0] if len(X) else ()
    first = first[0] if isinstance(first, tuple) and len(first) else first
    if isinstance(first, list):
        return not (first and isinstance(first[0], Iterable))
    return len(getattr(first, "shape", ())) < 2


def _checked(table: Table, weights: Table | None, first_row: int, layout: Layout | None) -> Block:
    points = as_points(table, allow_empty=True, first_row=first_row)
    if points.magnitude > _LARGEST or (layout is None and 0 < points.magnitude < _SMALLEST):
        raise ValueError(
            f"X has values of size {points.magnitude:g}, whose squares leave float64; rescale it"
        )
    counts = as_weights(weights, len(points), points.names, least=1, first_row=first_row)
    points.values = points.floats
    return Block(points if layout is None else layout.align(points), counts)


class TableBlocks:
    """One table, checked in full before any of it is used."""

    def __init__(
        self, X: Table, weights: Table | None, layout: Layout | None, first_row: int = 0
    ) -> None:
        if is_lazy_frame(X):
            raise TypeError(
                "X is a Dask frame; pass it to covey.distributed.birch, or go through its "
                "partitions, as in X.map_partitions(result.predict)"
            )
        self.table: Table = checked_sparse(X, "X").tocsr() if is_sparse(X) else X
        if not hasattr(X, "shape"):
            self.table = as_numbers(X, "X")
        shape = self.table.shape
        if shape and math.isnan(shape[0]):
            raise ValueError(
                "X is a Dask array of unknown length; call X.compute_chunk_sizes() first, or pass "
                "it to covey.distributed.birch"
            )
        self.layout, self.whole, self.first_row = layout, None, first_row
        is_ready = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.flags.c_contiguous
        is_small = len(shape) != 2 or shape[0] * shape[1] <= _CELLS_A_BLOCK
        if shape != (0,) and (is_ready or is_frame(X) or is_small):
            self.whole = _checked(self.table, weights, first_row, layout)
            self.n_rows, self.weights = len(self.whole.points), self.whole.weights
            return
        self.n_rows = shape[0]
        self.weights = None if weights is None else as_numbers(weights, "weights")
        if self.n_rows and self.weights is not None and self.weights.shape != shape[:1]:
            as_weights(self.weights, self.n_rows, None)
        for _ in self:
            pass

    @property
    def names(self) -> Names | None:
        return None if self.whole is None else self.whole.points.names

    @property
    def checked_weights(self) -> Floats | None:
        return self.weights if self.whole else as_weights(self.weights, self.n_rows, None)

    def __iter__(self) -> Iterator[Block]:
        if not self.n_rows:
            return
        if self.whole is not None:
            yield self.whole
            return
        step, layout = max(1, _CELLS_A_BLOCK // self.table.shape[1]), self.layout
        for start in range(0, self.n_rows, step):
            weights = None if self.weights is None else self.weights[start : start + step]
            block = _checked(
                self.table[start : start + step], weights, self.first_row + start, layout
            )
            layout = layout or block.points.layout
            yield block


class Batches:
    """Tables, or tuples of a table and its weights, that can be read again and again."""

    n_rows = names = whole = checked_weights = None

    def __init__(self, batches: Iterable[Any], layout: Layout | None) -> None:
        self.batches, self.layout = batches, layout

    def __iter__(self) -> Iterator[Block]:
        n_read = 0
        for batch in self.batches:
            is_pair = isinstance(batch, tuple) and len(batch) == 2 and np.ndim(batch[0]) == 2
            table, weights = batch if is_pair else (batch, None)
            for block in TableBlocks(table, weights, self.layout, n_read):
                n_read += len(block.points)
                self.layout = self.layout or block.points.layout
                yield block


def as_blocks(X: Table, weights: Table | None, layout: Layout | None) -> TableBlocks | Batches:
    if _is_table(X):
        return TableBlocks(X, weights, layout)
    if isinstance(X, Iterator):
        raise TypeError(
            "X is a one-shot iterator, but it must be read more than once; pass a list of batches "
            "or an object whose __iter__ starts afresh, or feed CFTree.insert yourself"
        )
    if weights is not None:
        raise ValueError("with batches, give each its weights as a tuple (batch, weights)")
    return Batches(X, layout)
