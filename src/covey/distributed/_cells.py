"""The search at a stated recall on the workers. This process keeps the lists, and deals out cells.

A list does not depend on the order of its pairs, so the result is that of the local search.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np

from covey._data.dataset import Dataset
from covey._neighbors.cells.cells import Cells, Numbers, Tags, numbers
from covey._neighbors.cells.index import CellIndex
from covey._neighbors.cells.joins import KeyedLists
from covey._neighbors.cells.scanner import Meetings, Rounding, Scanner
from covey._neighbors.index import NeighborIndex
from covey._neighbors.quantized.quantizer import Singles
from covey._neighbors.recall import Recall
from covey._neighbors.registry import index_of
from covey._utils.arrays import (
    Floats,
    Indices,
    Lists,
    group_rows,
    index_range,
    renumbered,
    run_starts,
    runs,
)
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.distributed._blocks import Block
from covey.distributed._index import DaskIndex
from covey.distributed._searches import require_pairs
from covey.distributed._tables import as_it_is, started

# The tasks of a step run in this many waves, which bounds what waits here; but so many at least.
_WAVES, _MIN_WAVE = 8, 16


def _on_block(work: Callable[..., Any], block: Block, given: tuple[Any, ...]) -> Any:
    rounding, *arguments = copy.deepcopy(given)
    with ThreadPool(1) as pool:
        return work(Scanner(block.own_copy().items(pool), pool, rounding), *arguments)


def _route(scanner: Scanner, cells: Cells, count: int, tags: Any) -> Numbers:
    return scanner.route(cells, numbers(scanner.dataset.shape[0]), count, tags).copy()


def _offer(
    scanner: Scanner, meetings: Meetings, owners: Numbers | None, length: int, ceilings: Singles
) -> tuple[Indices, Singles, Numbers]:
    """The entries that beat each list's last, by their list."""
    lists = KeyedLists(len(ceilings), length, ceilings)
    scanner.offer(lists, meetings, owners)
    is_found = lists.points >= 0
    return np.nonzero(is_found)[0], lists.keys[is_found], lists.points[is_found]


def _gathered(rows: Numbers, stretches: Indices) -> tuple[Numbers, Indices]:
    """Those in the stretches, one after another, and where each then starts and stops."""
    counts = stretches[:, 1] - stretches[:, 0]
    starts = run_starts(counts)
    return rows[runs(stretches[:, 0], counts)], np.column_stack([starts[:-1], starts[1:]])


def _alone(meetings: Meetings, groups: Indices) -> tuple[Indices, Meetings]:
    """The rows of some groups, and those groups by their numbers among these rows."""
    members, of_members = _gathered(meetings.members, groups[:, 2:])
    if meetings.visitors is meetings.members:
        rows, places = np.unique(members, return_inverse=True)
        visitors = members = places.astype(np.int32)
        of_visitors = of_members
    else:
        visitors, of_visitors = _gathered(meetings.visitors, groups[:, :2])
        rows, places = np.unique(np.append(visitors, members), return_inverse=True)
        visitors, members = np.split(places.astype(np.int32), [len(visitors)])
    return rows.astype(np.intp), meetings._replace(
        visitors=visitors,
        members=members,
        groups=np.hstack([of_visitors, of_members]),
        tags=None if meetings.tags is None else meetings.tags[rows],
    )


@dataclass
class DaskScanner(Scanner):
    """A task has the rows of some cells and of their visitors: about a block of them."""

    blocks: DaskIndex

    # So that a step has tasks for many workers.
    breadth = 64

    @property
    def holds_rows(self) -> bool:
        return self.blocks.local is not None

    def _batches(self, loads: Indices) -> list[Indices]:
        """Runs of the items that have these many rows."""
        blocks = np.cumsum(loads) // self.blocks.dataset.table.block_size
        return np.split(index_range(len(loads)), np.flatnonzero(np.diff(blocks)) + 1)[: len(loads)]

    def _map(
        self,
        work: Callable[..., Any],
        batches: list[Indices],
        prepare: Callable[[Indices], tuple[Indices, tuple[Any, ...]]],
    ) -> Iterator[tuple[Indices, tuple[Any, ...], Any]]:
        """`prepare` gives a batch's rows, ascending, and its arguments. Yields those, and what
        work(their scanner, *arguments) gives."""
        size = max(len(batches) // _WAVES, _MIN_WAVE)
        for start in range(0, len(batches), size):
            wave = [prepare(batch) for batch in batches[start : start + size]]
            tasks = [
                dask.delayed(_on_block)(
                    work, self.blocks.place(rows).block, as_it_is((self.rounding, *arguments))
                )
                for rows, arguments in wave
            ]
            for (rows, arguments), result in zip(wave, dask.compute(*started(tasks)), strict=True):
                yield rows, arguments, result

    def _of_groups(self, meetings: Meetings) -> list[Indices]:
        sizes = meetings.groups[:, 1::2] - meetings.groups[:, ::2]
        return self._batches(sizes[:, 0] if meetings.visitors is meetings.members else sizes.sum(1))

    def route(self, cells: Cells, rows: Numbers, count: int, tags: Tags = None) -> Numbers:
        order, found = np.argsort(rows), np.empty((len(rows), count), np.int32)

        def prepare(batch: Indices) -> tuple[Indices, tuple[Any, ...]]:
            own = rows[order[batch]].astype(np.intp)
            return own, (cells, count, tags and (tags[0][own], tags[1]))

        batches = self._batches(np.ones(len(rows), np.intp))
        for batch, (*_, nearest) in zip(batches, self._map(_route, batches, prepare), strict=True):
            found[order[batch]] = nearest
        return found

    def offer(self, lists: KeyedLists, meetings: Meetings, owners: Numbers | None = None) -> None:
        order = None if owners is None else np.argsort(owners)

        def lists_of(rows: Indices, own: Numbers | None) -> Indices:
            if owners is None or order is None:
                return rows
            return order[owners.searchsorted(rows[own], sorter=order)]

        def prepare(batch: Indices) -> tuple[Indices, tuple[Any, ...]]:
            rows, alone = _alone(meetings, meetings.groups[batch])
            own = None if owners is None else np.unique(alone.visitors)
            return rows, (alone, own, lists.length, lists.keys[lists_of(rows, own), -1])

        for rows, given, found in self._map(_offer, self._of_groups(meetings), prepare):
            places, keys, points = lists_of(rows, given[1])[found[0]], found[1], rows[found[2]]
            lists.add(places.astype(np.int32), np.array(keys), points.astype(np.int32))

    def within(self, radius: float, meetings: Meetings, budget: Budget) -> Graph:
        def prepare(batch: Indices) -> tuple[Indices, tuple[Any, ...]]:
            rows, alone = _alone(meetings, meetings.groups[batch])
            return rows, (radius, alone, budget)

        parts: list[tuple[Indices, Indices, Floats]] = [
            (index_range(0), index_range(0), np.empty(0))
        ]
        for rows, _, found in self._map(Scanner.within, self._of_groups(meetings), prepare):
            parts.append((rows[found.rows], rows[found.columns], found.distances))
            require_pairs(budget, sum(len(part[0]) for part in parts))
        firsts, seconds, distances = map(np.concatenate, zip(*parts, strict=True))
        order, starts = group_rows(firsts, self.dataset.shape[0])
        return Graph(starts, seconds[order], distances[order], self.dataset.shape[0])

    def measure(self, rows: Numbers, candidates: Numbers, k: int) -> Lists:
        def prepare(batch: Indices) -> tuple[Indices, tuple[Any, ...]]:
            cells = np.column_stack([rows[batch], candidates[batch]])
            own = np.unique(cells[cells >= 0])
            places = np.where(cells < 0, -1, own.searchsorted(cells)).astype(np.int32)
            return own.astype(np.intp), (places[:, 0].copy(), places[:, 1:].copy(), k)

        neighbors, distances = np.empty((len(rows), k), np.intp), np.empty((len(rows), k))
        batches = self._batches(np.full(len(rows), candidates.shape[1] + 1))
        results = self._map(Scanner.measure, batches, prepare)
        for batch, (own, _, found) in zip(batches, results, strict=True):
            neighbors[batch], distances[batch] = renumbered(found[0], own), found[1]
        return neighbors, distances


@dataclass
class DaskCellIndex(CellIndex):
    """Its dataset is the workers', or for a linkage, the one that is here too."""

    blocks: DaskIndex

    @classmethod
    def of(cls, blocks: DaskIndex, recall: Recall) -> "DaskCellIndex":
        dataset = (blocks.local or blocks).dataset
        return cls(dataset, blocks.pool, blocks.budget, recall, index_of, blocks)

    def _part(self, rows: Indices) -> Dataset:
        if self.blocks.local is not None:
            return super()._part(rows)
        block: Block = self.blocks.place(rows).block.compute()
        return block.own_copy().dataset(self.pool)

    def _among(self, rows: Indices) -> CellIndex:
        """What is here already takes less time to search than to send."""
        if self.blocks.local is not None:
            return super()._among(rows)
        blocks = replace(self.blocks, dataset=self.blocks.dataset.take(rows))
        return self.of(blocks, replace(self.recall))

    def _scanner(self, rounding: Rounding) -> Scanner:
        workers = replace(self.blocks.dataset, table=self.blocks.dataset.table.coarse)
        return DaskScanner(self.dataset, self.pool, rounding, replace(self.blocks, dataset=workers))

    @property
    def _exact(self) -> NeighborIndex:
        return self.blocks


def at_recall(index: NeighborIndex, recall: Recall | None) -> NeighborIndex:
    """In place of an exact index, which may be the workers'."""
    if recall is None:
        return index
    if not isinstance(index, DaskIndex):
        return index_of(index.dataset, index.pool, index.budget, recall)
    return index if index.dataset.table.has_gaps else DaskCellIndex.of(index, recall)
