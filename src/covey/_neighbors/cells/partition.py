"""Partition: the rows in their cells, and the meetings in which they search those."""

from collections.abc import Iterator

import numpy as np

from covey._neighbors.cells.cells import Cells, Numbers, Tags, groups_of, numbers, shared_labels
from covey._neighbors.cells.joins import TIGHT, by_cell
from covey._neighbors.cells.sample import Sample
from covey._neighbors.cells.scanner import Meetings, Scanner
from covey._utils.arrays import Floats, Indices, index_range, run_starts
from covey._utils.graph_walks import spanning_edges

# A row's nearest cells are found to at least the first depth, and up to the second, only once.
FIRST_DEPTH, _KEPT_DEPTH = 8, 16
# A cell with more than this many times the usual rows is dealt out into pieces.
_MAX_GROWTH = 16
# The probes that are listed at once.
PROBES_AT_ONCE = 1 << 23


def depth_for(n_probes: int) -> int:
    """A row's nearest cells depend a little on how many are sought, so that is a power of two."""
    return max(FIRST_DEPTH, 1 << (n_probes - 1).bit_length())


def _depth_for_homes(depth: int) -> int:
    return depth if depth <= _KEPT_DEPTH else FIRST_DEPTH


def tight_groups(
    scanner: Scanner, cells: Cells, sizes: Floats, min_size: float, radius: float
) -> Numbers:
    """By cell, its group, or -1: cells whose rows bytes cannot rank, and all that touch them.

    A group is to hold its rows' neighbors: it has `min_size` rows, and is wider than the `radius`.
    """
    centres = cells.centres
    square = scanner.rounding.formula.term_above(radius) * scanner.rounding.quantizer.unit**2
    is_tight = (centres.tight_shares > 1 / 2) & (square <= 2 * TIGHT * centres.errors)
    if not is_tight.any():
        return np.full(len(cells), -1, np.int32)
    table = centres.bare(index_range(len(cells))).in_bytes(scanner.rounding.quantizer, scanner.pool)
    may_link = is_tight | (centres.variances <= TIGHT * centres.errors)  # as a single row's is
    first, n_links = index_range(len(cells)), 1
    while n_links:  # as a cell's few nearest may all be in its part of a group
        targets = np.unique(first[may_link])
        near = Cells(centres.bare(targets)).nearest(table, numbers(len(cells)), FIRST_DEPTH)
        touch = near.keys < 4 * TIGHT * centres.errors[:, None]
        ends = first[np.flatnonzero(touch) // FIRST_DEPTH], targets[near.points[touch]]
        links, merged = spanning_edges(len(cells), *ends)
        first, n_links = merged[first], len(links)
    is_large = np.bincount(first, sizes * is_tight, len(cells)) >= min_size
    return np.where(is_large[first], np.cumsum(is_large)[first] - 1, -1).astype(np.int32)


class Partition:
    """The cells come with their expected sizes and their tight groups. A row is in one piece of its
    cell, and probes one."""

    def __init__(
        self, scanner: Scanner, cells: Cells, sizes: Floats, usual: int, groups: Numbers
    ) -> None:
        self.scanner, self.cells, self.n = scanner, cells, scanner.dataset.shape[0]
        self.n_pieces = np.ceil(sizes / (_MAX_GROWTH * usual)).astype(np.int32)
        self.first_piece = run_starts(self.n_pieces).astype(np.int32)
        self.piece_sizes = np.repeat(sizes / self.n_pieces, self.n_pieces)
        self.tight_groups = np.repeat(groups, self.n_pieces)
        by_group = np.bincount(self.tight_groups + 1, self.piece_sizes)[1:]
        self.largest_tight_group = by_group.max(initial=0)

    def probes(self, rows: Numbers, depth: int, tags: Tags = None) -> Numbers:
        """For each, a piece of each of its nearest cells, or -1."""
        cells = self.scanner.route(self.cells, rows, depth, tags)
        if len(self.piece_sizes) == len(self.cells):
            return cells
        return np.where(
            cells < 0, -1, self.first_piece[cells] + rows[:, None] % self.n_pieces[cells]
        )

    def _batches(self, rows: Numbers, depth: int) -> Iterator[tuple[Numbers, float]]:
        """With each one's share of those that are left."""
        batches = np.array_split(
            rows, -(-len(rows) * depth // (PROBES_AT_ONCE * self.scanner.breadth))
        )
        return ((batch, 1 / (len(batches) - at)) for at, batch in enumerate(batches))

    def settle(self, n_probes: int) -> Numbers | None:
        """Give each row its home. Returns its other probes, if those have been found too."""
        depth = _depth_for_homes(depth_for(n_probes))
        probes = np.empty((self.n, n_probes if n_probes <= depth else 1), np.int32)
        for rows, share in self._batches(numbers(self.n), depth):
            with self.scanner.pool.part(share):
                probes[rows[0] : rows[-1] + 1] = self.probes(rows, depth)[:, : probes.shape[1]]
        self.homes = probes[:, 0].copy()
        # The rows by piece, and where each piece starts.
        self.members, self.starts = by_cell(probes[:, :1], len(self.piece_sizes), self.scanner.pool)
        # They are equal for the rows of a tight group, which are searched apart.
        self.tags: Numbers | None = None
        if self.largest_tight_group:
            groups = self.tight_groups[self.homes]
            self.tags = np.where(groups < 0, index_range(self.n), -2 - groups).astype(np.int32)
        return probes[:, 1:] if n_probes <= depth else None

    def tight_rows(self) -> list[Indices]:
        groups = self.tight_groups[self.homes, None]
        rows, starts = by_cell(groups, int(self.tight_groups.max()) + 1, self.scanner.pool)
        return [part for part in np.split(rows.astype(np.intp), starts[1:]) if len(part) > 1]

    def loose(self, rows: Numbers) -> Numbers:
        """Those that are in no tight group."""
        if not self.largest_tight_group:
            return rows
        return rows[self.tight_groups[self.probes(rows, FIRST_DEPTH)[:, 0]] < 0]

    def foresee(self, sample: Sample, depth: int) -> tuple[Floats, Indices]:
        """How many rows lie in a row's first 1, 2, ... probes; and for each of the sample's pairs,
        the probes that it takes for either end to find the other, or more than the depth."""
        rows, places = np.unique(np.append(sample.rows, sample.others), return_inverse=True)
        probes = self.probes(rows := rows.astype(np.int32), depth)
        homes = probes if depth == _depth_for_homes(depth) else self.probes(rows, FIRST_DEPTH)
        probes = np.column_stack([homes[:, 0], probes])
        own, others = np.split(probes[places], [len(sample.rows)])
        is_met = (own[sample.owners] == others[:, :1]) | (others == own[sample.owners, :1])
        needed = np.where(is_met.any(axis=1), is_met.argmax(axis=1), depth + 1)
        sizes = np.append(self.piece_sizes, 0)[own[:, 1:]]
        return np.cumsum(sizes.sum(axis=0)) / max(len(own), 1), needed

    def visits(
        self, probes: Numbers, tags: Numbers | None, rows: Numbers | None = None
    ) -> Meetings:
        """Of all the rows, or of these. None visits its own tight group."""
        if self.largest_tight_group:
            own = self.tight_groups[self.homes if rows is None else self.homes[rows], None]
            probes = np.where((self.tight_groups[probes] == own) & (own >= 0), -1, probes)
        places, starts = by_cell(probes, len(self.piece_sizes), self.scanner.pool)
        visitors = places if rows is None else rows[places]
        return Meetings(visitors, self.members, groups_of(starts, self.starts), tags)

    def at_home(self) -> Meetings:
        is_open = (np.diff(self.starts) > 1) & (self.tight_groups < 0)
        stretches = np.column_stack([self.starts[:-1], self.starts[1:]])[is_open]
        return Meetings(self.members, self.members, np.tile(stretches, 2), self.tags, is_first=True)

    def away(self, n_probes: int) -> Iterator[Meetings]:
        """Each row in its nearest cells but its own. Those of a cell go together, as they visit
        much the same others."""
        for rows, share in self._batches(self.members, depth := depth_for(n_probes)):
            with self.scanner.pool.part(share):
                with self.scanner.pool.part(1 / 4):
                    probes = self.probes(rows, depth)[:, :n_probes]
                probes = np.where(probes == self.homes[rows, None], -1, probes)
                yield self.visits(probes, self.tags, rows)

    def outside(self, n_probes: int) -> Iterator[Meetings]:
        """The rows of tight groups in the nearest other cells, which their own may have hidden."""
        if self.tags is not None and len(rows := np.flatnonzero(self.tags < 0).astype(np.int32)):
            yield from self.abroad(rows, max(n_probes, FIRST_DEPTH), self.tags)

    def abroad(self, rows: Numbers, n_probes: int, labels: Numbers) -> Iterator[Meetings]:
        """These rows in their nearest cells that hold another label than their own."""
        starts = self.starts[self.first_piece]
        shared = shared_labels(labels, self.members, starts)
        is_tight = (self.tight_groups[self.first_piece[:-1]] >= 0) & (np.diff(starts) > 0)
        shared[is_tight] = labels[self.members[starts[:-1][is_tight]]]  # but for a few strays
        tags = labels, shared
        for batch, _ in self._batches(rows, n_probes):
            yield self.visits(self.probes(batch, n_probes, tags), labels, batch)
