"""What the workers do: search one block, or two. A block's items are points, groups or centres.

Arrays may arrive unaligned or read-only, so kernels get a task's own copies.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from dask.sizeof import sizeof

from covey._data.centres import Means
from covey._data.dataset import Dataset, PairwiseDataset, coordinates_of
from covey._data.moments import dataset_of
from covey._data.pair_errors import PairError
from covey._distance.grouping import Grouping, Reduction
from covey._distance.pairwise import PairwiseDistances, fill, rectangle
from covey._distance.scans import add_to_lists
from covey._inputs.compact import CompactPoints
from covey._inputs.points import PointSet
from covey._neighbors.groups import Groups
from covey._neighbors.index import NeighborIndex
from covey._neighbors.quantized.index import QuantizedIndex
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, Lists, Mask, index_range, no_neighbors
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import widened
from covey.distributed._tables import SentMetric, size_of_fields


class Found(NamedTuple):
    """Pairs, by their items' numbers among all; but rows that are for lists, by their place."""

    rows: Indices
    others: Indices
    values: Floats


@dataclass
class Block:
    """Its items are its points."""

    points: PointSet
    # Of its items among all, ascending.
    numbers: Indices
    measuring: SentMetric

    def own_copy(self) -> Self:
        return replace(self, points=self.points.take(index_range(len(self.points))))

    def followed_by(self, other: Self) -> Self:
        numbers = np.concatenate([self.numbers, other.numbers])
        return replace(self, points=self.points.followed_by(other.points), numbers=numbers)

    def dataset(self, pool: ThreadPool) -> Dataset:
        return self.measuring.measure.dataset(self.points, pool)

    def items(self, pool: ThreadPool) -> Dataset:
        """With dense coordinates."""
        points = self.points
        dense = PointSet(points.floats) if isinstance(points, CompactPoints) else points
        return self.measuring.measure.dataset(dense, pool)

    def index(self, order: Indices | None, pool: ThreadPool) -> NeighborIndex:
        """Of its items in this order."""
        block = self if order is None else replace(self, points=self.points.take(order))
        return index_of(block.dataset(pool), pool)

    def pairs(self, pool: ThreadPool) -> PairwiseDistances:
        return self.dataset(pool).pairs()

    def fill(self, square: Floats, pool: ThreadPool) -> None:
        fill(self.pairs(pool), square, pool, symmetric=True)


sizeof.register(Block, size_of_fields)


@dataclass
class GroupBlock(Block):
    """Groups, with their members in order. For a matrix, those at its ends may be only parts."""

    counts: Indices
    shares: Floats
    reduction: Reduction
    cores: Floats | None

    def followed_by(self, other: Self) -> Self:
        counts, shares = np.append(self.counts, other.counts), np.append(self.shares, other.shares)
        cores = None
        if self.cores is not None and other.cores is not None:
            cores = np.append(self.cores, other.cores)
        return replace(super().followed_by(other), counts=counts, shares=shares, cores=cores)

    def _groups(self) -> Groups:
        n = len(self.counts)
        labels = np.repeat(index_range(n), self.counts)
        return Groups(Grouping(labels, n, self.shares), self.reduction, self.cores)

    def index(self, order: Indices | None, pool: ThreadPool) -> NeighborIndex:
        assert order is None
        return index_of(PairwiseDataset(self.pairs(pool), is_symmetric=False), pool)

    def pairs(self, pool: ThreadPool) -> PairwiseDistances:
        return self._groups().pairs(self.dataset(pool), pool)

    def fill(self, square: Floats, pool: ThreadPool) -> None:
        self._groups().fill(self.dataset(pool), square, pool)


@dataclass
class CentreBlock(Block):
    """A centre that is no union is its slot's point."""

    is_union: Mask
    unions: Floats
    lightness: Floats
    spread: Floats
    # Those of the coordinates of all the points.
    origin: Floats
    factor: float

    def followed_by(self, other: Self) -> Self:
        return replace(
            super().followed_by(other),
            is_union=np.append(self.is_union, other.is_union),
            unions=np.vstack([self.unions, other.unions]),
            lightness=np.append(self.lightness, other.lightness),
            spread=np.append(self.spread, other.spread),
        )

    def _means(self, pool: ThreadPool) -> Means:
        coordinates = coordinates_of(super().items(pool))
        rows, scale = coordinates.points, coordinates.formula.factor / self.factor
        means = Means(rows if scale == 1 else widened(rows) * scale, np.array(self.origin))
        means.put(np.flatnonzero(self.is_union), np.require(self.unions, requirements=["A", "W"]))
        return means

    def items(self, pool: ThreadPool, order: Indices | None = None) -> Dataset:
        order = index_range(len(self.numbers)) if order is None else order
        means = dataset_of(self._means(pool).take(order))
        return means.as_centres(self.lightness[order], self.spread[order], may_shift=False)

    def index(self, order: Indices | None, pool: ThreadPool) -> NeighborIndex:
        """A kd-tree would round the costs otherwise."""
        return QuantizedIndex(self.items(pool, order), pool, Budget.of(None))


@contextmanager
def _numbered(rows: Indices, columns: Indices) -> Iterator[None]:
    try:
        yield
    except PairError as error:
        raise error.among(rows, columns) from error.__cause__


def _joined(first: Block, second: Block | None = None) -> Block:
    return first.own_copy() if second is None else first.followed_by(second)


def neighbors(
    k: int,
    is_across: bool,
    blocks: list[Block],
    ceilings: list[Floats],
    labels: list[Indices] | None,
) -> list[Found]:
    """For each block, what their pairs may add to its lists; or only the pairs across the two.

    An item whose ceiling is negative wants nothing.
    """
    block, n_first = _joined(*blocks), len(blocks[0].numbers)
    # Of equal distances the lower number is nearer, so the search must see them in order.
    order = np.argsort(block.numbers, kind="stable")
    numbers, beyond, radii = block.numbers[order], order >= n_first, np.concatenate(ceilings)[order]
    rows = np.flatnonzero(radii >= 0)
    tags = None if labels is None else np.concatenate(labels)[order]
    in_order = None if np.array_equal(numbers, block.numbers) else order
    with ThreadPool(1) as pool, _numbered(numbers, numbers):
        index = block.index(in_order, pool)
        if is_across and (tags is not None or index.many_copies(k) is None):
            others, values = index.nearest_across(k, beyond, radii, tags)
        else:
            others, values = index.lists(k) if tags is None else index.nearest(k, labels=tags)
    others, values = others[rows], values[rows]

    is_new = (others >= 0) & (values <= radii[rows, None])
    if is_across:
        is_new &= beyond[others] != beyond[rows, None]
    found = []
    for side in range(len(blocks)):
        is_own = is_new & (beyond[rows, None] == side)
        places = np.repeat(order[rows] - side * n_first, is_own.sum(axis=1))
        found.append(Found(places, numbers[others[is_own]], values[is_own]))
    return found


def with_found(
    shape: tuple[int, int], lists: Lists | None, sides: tuple[int, ...], *found: list[Found]
) -> Lists:
    """A block's lists after some searches, in each of which it was the first or the second."""
    if lists is None:
        others, values = no_neighbors(*shape)
    else:
        others, values = lists[0].copy(), lists[1].copy()
    for side, by_block in zip(sides, found, strict=True):
        add_to_lists(others, values, *copy.deepcopy(by_block[side]))
    return others, values


def close_pairs(radius: float, budget: Budget, first: Block, second: Block | None = None) -> Found:
    """Each once, from its lower row."""
    first, measure = first.own_copy(), first.measuring.measure
    columns = first if second is None else second.own_copy()
    with ThreadPool(1) as pool, _numbered(first.numbers, columns.numbers):
        if second is None:
            graph = index_of(first.dataset(pool), pool).within(radius, budget, once=True)
        else:
            dataset = measure.dataset(columns.points, pool, first.points)
            graph = index_of(dataset, pool).within(radius, budget)
    rows, others = first.numbers[graph.rows], columns.numbers[graph.columns]
    is_once = rows < others
    return Found(rows[is_once], others[is_once], graph.distances[is_once])


def cells(first: Block, second: Block | None = None) -> Floats:
    """The distances from the first block's items to the second's, or among them."""
    block, n = _joined(first, second), len(first.numbers)
    result = np.empty((n, len((second or first).numbers)))
    with ThreadPool(1) as pool, _numbered(block.numbers, block.numbers):
        if second is None:
            block.fill(result, pool)
        else:
            items = index_range(len(block.numbers))
            fill(rectangle(block.pairs(pool), items[:n], items[n:]), result, pool)
    return result
