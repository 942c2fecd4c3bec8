"""Cells: centres found by k-means on a sample, and the nearest of those to any row."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._neighbors.cells.joins import ByteRows, KeyedLists, Nearest, by_cell
from covey._neighbors.quantized.quantizer import Quantizer, Singles
from covey._utils.arrays import Floats, Indices, index_range, index_zeros, runs
from covey._utils.thread_pool import ThreadPool

# Of rows or cells, at half the size of an index.
Numbers: TypeAlias = NDArray[np.int32]
# For the queries and for the points. No pair with equal ones meets.
Tags: TypeAlias = tuple[Numbers, Numbers] | None

# A cell is split in at most so many at once, if it has over twice the rows that it should.
_MAX_CHILDREN, _ITERATIONS, _EXTRA_ROUNDS = 64, 3, 1
# More centres than this are themselves put in cells, of which a row searches at least so many.
_MAX_FLAT, _CENTRES_PER_CELL, _MIN_SEARCHED = 4096, 44, 4
# A cell's nearest row is farther than its centre, and nearer than its rows are on average.
_VARIANCE_SHARE = 0.25
# Of a chunk of work.
_MAX_VISITORS = 2048
# Their bytes stay in the last cache while they visit cells of centres.
_CACHED_ROWS = 1 << 15


def numbers(n: int) -> Numbers:
    return np.arange(n, dtype=np.int32)


def groups_of(visitors: Indices, members: Indices) -> Indices:
    """For `Join.scan`, from where each cell's visitors and members start."""
    counts = -(-np.diff(visitors) // _MAX_VISITORS) * (np.diff(members) > 0)
    cell = np.repeat(index_range(len(counts)), counts)
    part = runs(index_zeros(len(counts)), counts)
    first = visitors[cell] + part * _MAX_VISITORS
    last = np.minimum(first + _MAX_VISITORS, visitors[cell + 1])
    return np.column_stack([first, last, members[cell], members[cell + 1]])


def shared_labels(labels: Numbers, members: Numbers, starts: Indices) -> Numbers:
    """By cell, the label of all its members; or -1."""
    shared, filled = np.full(len(starts) - 1, -1, np.int32), np.diff(starts) > 0
    low, high = (
        end.reduceat(labels[members], starts[:-1][filled]) for end in (np.minimum, np.maximum)
    )
    shared[filled] = np.where(low == high, low, -1)
    return shared


class Centres(NamedTuple):
    """As `ByteRows.moments` gives them."""

    means: Singles
    variances: Floats
    spreads: Floats
    errors: Floats
    tight_shares: Floats

    def bare(self, chosen: Indices) -> "Centres":
        """These, to be ranked by their distances alone."""
        none, part = np.zeros(len(chosen)), Centres._make(values[chosen] for values in self)
        return part._replace(variances=none, spreads=none)

    def in_bytes(self, quantizer: Quantizer, pool: ThreadPool) -> ByteRows:
        plain = replace(quantizer, origin=np.zeros_like(quantizer.origin), unit=1.0)
        return ByteRows(
            self.means, plain, pool, 0.5, _VARIANCE_SHARE * self.variances + self.spreads
        )


def _grouped(
    rows: Numbers, cells: Numbers, n_cells: int, pool: ThreadPool
) -> tuple[Numbers, Indices]:
    """The rows by cell, and where each cell that has any starts."""
    places, starts = by_cell(cells, n_cells, pool)
    return rows[places], np.unique(starts)


def _split(table: ByteRows, rows: Numbers, starts: Indices, size: int) -> tuple[Numbers, Indices]:
    """Each large group of rows by Lloyd's iteration, from evenly spaced ones."""
    counts, pool, is_large = np.diff(starts), table.pool, np.diff(starts) > 2 * size
    n_children = np.where(is_large, np.minimum(counts // size, _MAX_CHILDREN), 1)
    parent = np.repeat(index_range(len(counts)), n_children)
    rank = runs(index_zeros(len(counts)), n_children)
    members = rows[starts[parent] + rank * counts[parent] // n_children[parent]]
    ends = index_range(len(members) + 1)
    for _ in range(_ITERATIONS):
        centres = Centres(*table.moments(members, ends)).in_bytes(table.quantizer, pool)
        lists, children = KeyedLists(len(rows), 1), parent.searchsorted(index_range(len(starts)))
        Nearest(centres, table, lists, rows).scan(
            rows, numbers(centres.n), groups_of(starts, children)
        )
        parent = parent[np.unique(lists.points)]
        members, ends = _grouped(rows, lists.points, centres.n, pool)
    return members, ends


@dataclass
class Cells:
    centres: Centres
    # If the centres are in cells: those, the centres by cell, and where each cell's start.
    outer: "tuple[Cells, Numbers, Indices] | None" = None

    def __len__(self) -> int:
        return len(self.centres.means)

    @classmethod
    def of(cls, table: ByteRows, rows: Numbers, size: int) -> "tuple[Cells, Indices]":
        """With about `size` of these rows in each. Also returns how many each has.

        Large cells are split, and then every row moves to its nearest centre, in turn.
        """
        members, starts = rows, np.array([0, len(rows)])
        for _ in range(_EXTRA_ROUNDS + int(np.log(len(rows) / size) / np.log(_MAX_CHILDREN)) + 1):
            cells = cls._around(table, *_split(table, members, starts, size))
            members, starts = _grouped(
                rows, cells.nearest(table, rows, 1).points, len(cells), table.pool
            )
        return cls._around(table, members, starts), np.diff(starts)

    @classmethod
    def _around(cls, table: ByteRows, members: Numbers, starts: Indices) -> "Cells":
        centres = Centres(*table.moments(members, starts))
        if len(centres.means) <= _MAX_FLAT:
            return cls(centres)
        points = centres.in_bytes(table.quantizer, table.pool)
        outer, _ = cls.of(points, numbers(points.n), _CENTRES_PER_CELL)
        homes = outer.nearest(points, numbers(points.n), 1).points
        return cls(centres, (outer, *by_cell(homes, len(outer), table.pool)))

    def nearest(
        self,
        table: ByteRows,
        rows: Numbers,
        count: int,
        tags: Tags = None,
    ) -> KeyedLists:
        """For each of these rows. `tags` are by row of the table and by cell, as for a `Join`."""
        lists, pool = KeyedLists(len(rows), count), table.pool
        centres = self.centres.in_bytes(table.quantizer, pool)
        join = Nearest(centres, table, lists, rows, tags, is_first=self.outer is None)
        if self.outer is None:
            whole = np.array([0, len(rows)]), np.array([0, len(self)])
            join.scan(rows, numbers(len(self)), groups_of(*whole))
            return lists
        outer, members, ends = self.outer
        outer_tags = tags and (tags[0], shared_labels(tags[1], members, ends))
        depth = min(max(2 * count, _MIN_SEARCHED), len(outer))
        searched = outer.nearest(table, rows, depth, outer_tags).points
        for start in range(0, len(rows), _CACHED_ROWS):
            part = slice(start, start + _CACHED_ROWS)
            # After the nearest two, few centres beat those on a list.
            for cells in np.hsplit(searched[part], [2]):
                places, starts = by_cell(cells, len(outer), pool)
                join.scan(rows[part][places], members, groups_of(starts, ends))
        return lists
