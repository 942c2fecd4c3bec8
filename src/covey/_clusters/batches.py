"""Reading rows a block at a time, from one table or from batches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from covey._clusters.reading import Block, Reading
from covey._data.dataset import is_bulky
from covey._data.moments import AnyRows
from covey._inputs import lookalikes
from covey._inputs.bits import Bits
from covey._inputs.compact import as_numeric_points
from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, Points, labelled
from covey._inputs.names import joined_names, shown
from covey._inputs.points import PointSet
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.tables import as_numbers
from covey._inputs.weights import as_weights
from covey._utils.arrays import NARROW_TYPES, Floats, Names, Table, ones_for_none

# A table that needs converting is read this many cells at a time: a memory map stays on disk.
_CELLS_PER_BLOCK = 1 << 22
# Of a table that is read in place, this many rows may keep their scales, at 40 bytes each.
_SCALED_ROWS = 1 << 21
# Rows are labelled this many at a time, which bounds the memory beside the labels.
_ROWS_AT_ONCE = 1 << 20
# Only BIRCH reads a table whose columns are not known yet.
_FOR_MATRIX = "BIRCH needs points. " + lookalikes.matrix_advice("agglomerate")


class Blocks(Protocol):
    """Rows that can be read again and again. Batches know these only after a reading."""

    @property
    def n_rows(self) -> int | None: ...
    @property
    def names(self) -> Names | None: ...
    @property
    def weights(self) -> Floats | None: ...
    def __iter__(self) -> Iterator[Block]: ...


def count_rows(blocks: Blocks) -> int:
    return sum(len(block.rows) for block in blocks) if blocks.n_rows is None else blocks.n_rows


def in_parts(blocks: Iterable[Block]) -> Iterator[tuple[AnyRows, Floats | None]]:
    for _, rows, weights in blocks:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            stop, part = min(start + _ROWS_AT_ONCE, len(rows)), rows
            if stop - start < len(rows):
                is_array = isinstance(rows, np.ndarray)
                part = rows[start:stop] if is_array else rows.take(np.arange(start, stop))  # type: ignore[index]
            yield part, None if weights is None else weights[start:stop]


def _is_row(item: Any) -> bool:
    """And not a table, which may be a series of lists."""
    values = labelled(item).values
    return len(values.shape if hasattr(values, "shape") else np.shape(values)) < 2


def is_table(X: Any) -> bool:
    if hasattr(X, "shape") or hasattr(X, "__array__") or not isinstance(X, Iterable):
        return True
    if not isinstance(X, list | tuple | str):
        return False
    first = X[0] if len(X) else ()
    first = first[0] if isinstance(first, tuple) and len(first) else first
    if isinstance(first, list):
        return not (first and isinstance(first[0], Iterable))
    return _is_row(first)


def table_and_weights(batch: Any) -> tuple[Table, Table | None]:
    is_pair = isinstance(batch, tuple) and len(batch) == 2 and not _is_row(batch[0])
    return (batch[0], batch[1]) if is_pair else (batch, None)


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


def _block_ends(table: Table) -> list[int]:
    """Those of a Dask array are its own chunks, so that a reading computes each of those once."""
    n, dims = table.shape
    if hasattr(table, "dask"):
        return [0, *np.unique(np.cumsum(table.chunks[0])).tolist()]
    return [*range(0, n, max(1, _CELLS_PER_BLOCK // dims)), n]


class PointBlocks:
    """Points that have been checked, and are held whole or in a memory map."""

    def __init__(self, points: PointSet, weights: Floats | None, reading: Reading) -> None:
        self.points, self.weights, self.reading = points, weights, reading
        self.n_rows, self.names = len(points), points.names
        is_whole = self.n_rows <= _SCALED_ROWS
        self.whole = Block(points, reading.rows(points), weights) if is_whole else None

    def __iter__(self) -> Iterator[Block]:
        if self.whole is not None:
            yield self.whole
            return
        for start in range(0, self.n_rows, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            points, weights = self.points.piece(part), self.weights
            rows = self.reading.rows(points, start)
            yield Block(points, rows, None if weights is None else weights[part])


class Weighted:
    """Other blocks, with these weights."""

    def __init__(self, blocks: Blocks, weights: Floats) -> None:
        self.blocks, self.weights = blocks, weights
        self.n_rows, self.names = len(weights), blocks.names

    def __iter__(self) -> Iterator[Block]:
        done = 0
        for block in self.blocks:
            done += len(block.rows)
            _require_same_count(max(done, self.n_rows), self.n_rows)
            yield block._replace(weights=self.weights[done - len(block.rows) : done])


def _require_same_count(count: int, first: int) -> None:
    if count != first:
        raise ValueError(
            f"X gave {first} rows when first read, and then {count}; batches must be the same "
            "each time"
        )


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
        is_compact = isinstance(table, Frame) or (reading.is_sparse and is_sparse(table))
        is_whole = is_small or is_compact or _stays_in_place(table, reading)
        if shape != (0,) and is_whole:
            self.whole = reading.block(self.given, weights, first_row)
            self.n_rows, self.weights = len(self.whole.rows), self.whole.weights
            return
        self.n_rows, self.weights = shape[0], None
        if self.n_rows:
            self.weights = as_weights(
                weights, self.n_rows, given.names, least=reading.least_weight, first_row=first_row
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
        reading = self.reading
        for start, stop in pairwise(_block_ends(self.given.values)):
            weights = None if self.weights is None else self.weights[start:stop]
            part = replace(self.given, values=self.given.values[start:stop], names=None)
            block = reading.block(part, weights, self.first_row + start)
            reading = reading.after(block)
            yield block


class Batches:
    """Tables, or tuples of a table and its weights, that can be read again and again."""

    whole = None
    n_rows: int | None = None

    def __init__(self, batches: Iterable[Any], reading: Reading, is_declared: bool) -> None:
        self.batches, self.reading, self.is_declared = batches, reading, is_declared

    def __iter__(self) -> Iterator[Block]:
        n_read = 0
        # Of each batch in the last reading: its length, its names and its weights.
        self._read: list[tuple[int, Names | None, Floats | None]] = []
        for batch in self.batches:
            table, weights = table_and_weights(batch)
            blocks = TableBlocks(
                Points(table) if self.is_declared else table, weights, self.reading, n_read
            )
            for block in blocks:
                n_read += len(block.rows)
                self.reading = self.reading.after(block)
                yield block
            if blocks.n_rows:
                self._read.append((blocks.n_rows, blocks.names, blocks.weights))
        _require_same_count(n_read, n_read if self.n_rows is None else self.n_rows)
        self.n_rows = n_read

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


def require_batches(X: Any, weights: Table | None) -> None:
    if isinstance(X, Iterator):
        raise TypeError(
            "X is a one-shot iterator, but it must be read more than once; pass a list of batches "
            "or an object whose __iter__ starts afresh, or hand one batch at a time to "
            "CFTree.insert, Taxonomy.update or predict"
        )
    if weights is not None:
        raise ValueError("with batches, give each its weights as a tuple (batch, weights)")


def as_blocks(X: Table, weights: Table | None, reading: Reading) -> TableBlocks | Batches:
    given = labelled(X)
    if is_table(X := given.values):
        return TableBlocks(given, weights, reading)
    require_batches(X, weights)
    return Batches(X, reading, given.is_declared)
