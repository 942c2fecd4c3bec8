"""Tables of numbers that are stored in less than a cell each: sparse rows, and bits."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, group_totals, index_range, run_starts, runs
from covey._utils.saving import saved_as
from covey._utils.vectors import BitVectors, SparseVectors, Vectors, first_copies, widened

# A table is converted this many cells at a time.
_CELLS_PER_BLOCK = 1 << 22


class CompactRows(ABC):
    """Their arrays are never the user's, and are never written to, so kernels trust them."""

    n_columns: int

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @property
    def nbytes(self) -> int:
        return sum(getattr(part, "nbytes", 0) for part in vars(self).values())

    @abstractmethod
    def take(self, places: Indices, axis: int = 0) -> Self:
        """As an array's."""

    @abstractmethod
    def vectors(self) -> Vectors: ...

    @abstractmethod
    def first_copies(self) -> Indices:
        """For each row, the first that is equal to it."""


# An array of numbers, or compact rows.
Numbers: TypeAlias = NDArray[Any] | CompactRows


def _blocks(table: Numbers) -> list[Indices]:
    n, dims = table.shape
    return np.array_split(index_range(n), min(n, n * dims // _CELLS_PER_BLOCK) + 1)


@saved_as("sparse_rows")
@dataclass
class SparseRows(CompactRows):
    """Row i has ``values[starts[i]:starts[i + 1]]``, none of them 0, in ascending `columns`."""

    starts: Indices
    columns: Indices
    values: Floats
    n_columns: int

    def _check(self) -> None:
        starts, columns = self.starts, self.columns
        is_whole = starts.ndim == 1 and starts[0] == 0 and (starts[-1],) == columns.shape
        require(
            is_whole and columns.shape == self.values.shape and np.all(starts[:-1] <= starts[1:]),
            "the sparse rows do not match their entries",
        )
        is_rising = (np.diff(columns) > 0) | (np.diff(self.rows) > 0)
        is_inside = (columns >= 0) & (columns < self.n_columns) & (self.values != 0)
        require(is_rising.all() and is_inside.all(), "a sparse entry is out of place")

    @classmethod
    def of(cls, table: Numbers) -> "SparseRows":
        if isinstance(table, SparseRows):
            return table
        parts = []
        for block in _blocks(table):
            part = table.take(block, axis=0)
            cells = part.unpacked() if isinstance(part, BitRows) else widened(part)  # type: ignore[arg-type]
            rows, columns = np.nonzero(cells)
            parts.append(cls.of_entries(rows, columns, cells[rows, columns], cells.shape))
        return cls.stacked(parts)

    @classmethod
    def of_entries(
        cls, rows: Indices, columns: Indices, values: NDArray[Any], shape: tuple[int, ...]
    ) -> "SparseRows":
        """From entries that are in order, with each place once."""
        is_kept = values != 0
        starts = run_starts(np.bincount(rows[is_kept], minlength=shape[0]))
        kept = columns[is_kept].astype(np.intp, copy=False), values[is_kept].astype(np.float64)
        return cls(starts, *kept, int(shape[1]))

    @classmethod
    def stacked(cls, parts: "list[SparseRows]") -> "SparseRows":
        arrays = zip(*((part.lengths, part.columns, part.values) for part in parts), strict=True)
        lengths, columns, values = map(np.concatenate, arrays)
        return cls(run_starts(lengths), columns, values, parts[0].n_columns)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    @property
    def rows(self) -> Indices:
        """By entry."""
        return np.repeat(index_range(len(self)), self.lengths)

    def sums(self, parts: NDArray[Any]) -> Floats:
        """By row, of a value for each entry, which are added in order."""
        return group_totals(self.rows, parts, len(self))

    def with_values(self, values: Floats) -> "SparseRows":
        if values.all():
            return replace(self, values=values)
        return SparseRows.of_entries(self.rows, self.columns, values, self.shape)

    def take(self, places: Indices, axis: int = 0) -> "SparseRows":
        if axis:
            return self._with_columns(places)
        lengths = self.starts[places + 1] - self.starts[places]
        starts, entries = run_starts(lengths), runs(self.starts[places], lengths)
        return SparseRows(starts, self.columns[entries], self.values[entries], self.n_columns)

    def _with_columns(self, chosen: Indices) -> "SparseRows":
        sorter = np.argsort(chosen)
        first, stop = (chosen[sorter].searchsorted(self.columns, s) for s in ("left", "right"))
        # Each entry comes once for each time that its column is chosen.
        entries = np.repeat(index_range(len(first)), stop - first)
        columns = sorter[runs(first, stop - first)]
        rows, values = self.rows[entries], self.values[entries]
        order = np.lexsort((columns, rows))
        return SparseRows.of_entries(rows, columns[order], values[order], (len(self), len(chosen)))

    def used_columns(self) -> tuple[Indices, Indices]:
        """A list that has them all and is no longer than the entries, and each entry's place."""
        if self.n_columns <= len(self.columns):
            return index_range(self.n_columns), self.columns
        return np.unique(self.columns, return_inverse=True)

    def group_sums(self, labels: Indices, n_groups: int, shares: Floats) -> "SparseRows":
        """Of the rows times their shares. Each row must be in a group."""
        rows, (used, columns) = self.rows, self.used_columns()
        cells, places = np.unique(labels[rows] * len(used) + columns, return_inverse=True)
        groups, columns = np.divmod(cells, max(len(used), 1))
        sums = np.bincount(places, self.values * shares[rows])
        return SparseRows.of_entries(groups, used[columns], sums, (n_groups, self.n_columns))

    def vectors(self) -> Vectors:
        return SparseVectors(self)

    def dense(self) -> Floats:
        return widened(self.vectors())

    def first_copies(self) -> Indices:
        entries = np.column_stack([self.columns, self.values.view(np.int64)]).tobytes()
        ends, seen = (16 * self.starts).tolist(), dict[bytes, int]()
        firsts = (seen.setdefault(entries[ends[i] : ends[i + 1]], i) for i in range(len(self)))
        return np.fromiter(firsts, np.intp, len(self))


@saved_as("bit_rows")
@dataclass
class BitRows(CompactRows):
    """Each row is as `np.packbits` gives it, and goes on with 0 up to a multiple of 64 bits."""

    packed: NDArray[np.uint8]
    n_columns: int

    def _check(self) -> None:
        packed, (whole, rest) = self.packed, divmod(self.n_columns, 8)
        is_whole = packed.dtype == np.uint8 and packed.shape[1:] == (-(-self.n_columns // 64) * 8,)
        require(is_whole, "the bits do not match their number")
        require(not np.unpackbits(packed[:, whole:], axis=1)[:, rest:].any(), "a spare bit is set")

    @classmethod
    def empty(cls, n: int, n_columns: int) -> "BitRows":
        return cls(np.zeros((n, -(-n_columns // 64) * 8), np.uint8), n_columns)

    @classmethod
    def of(cls, table: Numbers) -> "BitRows":
        """Whatever is not 0 is true."""
        if isinstance(table, BitRows):
            return table
        bits = cls.empty(*table.shape)
        if isinstance(table, SparseRows):
            masks = (128 >> table.columns % 8).astype(np.uint8)
            np.add.at(bits.packed, (table.rows, table.columns // 8), masks)
            return bits
        for block in _blocks(table):
            packed = np.packbits(table.take(block, axis=0) != 0, axis=1)
            bits.packed[block, : packed.shape[1]] = packed
        return bits

    def __len__(self) -> int:
        return len(self.packed)

    def unpacked(self) -> NDArray[np.uint8]:
        return np.unpackbits(self.packed, axis=1, count=self.n_columns)

    def take(self, places: Indices, axis: int = 0) -> "BitRows":
        if not axis:
            return BitRows(self.packed[places], self.n_columns)
        parts = [BitRows.of(self.take(block).unpacked()[:, places]) for block in _blocks(self)]
        return BitRows(np.concatenate([part.packed for part in parts]), len(places))

    def vectors(self) -> Vectors:
        return BitVectors(self)

    def first_copies(self) -> Indices:
        return first_copies(self.packed)


def stacked(first: Numbers, second: Numbers) -> Numbers:
    """One table after the other, which is compact if either is."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.concatenate([first, second])
    if isinstance(first, BitRows) and isinstance(second, BitRows):
        return BitRows(np.concatenate([first.packed, second.packed]), first.n_columns)
    return SparseRows.stacked([SparseRows.of(first), SparseRows.of(second)])
