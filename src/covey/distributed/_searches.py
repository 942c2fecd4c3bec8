"""Searching all pairs of some blocks, as Dask's tasks. Each holds one block, or two."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import dask
import numpy as np

from covey._distance.grouping import Reduction
from covey._distance.pairwise import mirror
from covey._utils.arrays import Floats, Indices, Lists
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.distributed import _blocks
from covey.distributed._blocks import Found
from covey.distributed._tables import FAN_IN, as_it_is, started

# While the workers' pairs become a graph, in both directions.
_BYTES_PER_PAIR = 144
_COMBINING: dict[Reduction, tuple[np.ufunc, float]] = {
    Reduction.LEAST: (np.minimum, math.inf),
    Reduction.GREATEST: (np.maximum, 0),
    Reduction.MEAN: (np.add, 0),
}


class Placed(NamedTuple):
    """The task that gives a block, and the numbers of its items."""

    block: Any
    numbers: Indices


def _stages(n_wanting: int, n_blocks: int) -> list[list[tuple[int, ...]]]:
    """The blocks that want neighbors in couples; then each with twice as many others a stage.

    A stage looks no farther than the lists of the last, so that each finds about k more for an
    item, however many tasks it has.
    """
    stages: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    stages[0] = [tuple(range(at, min(at + 2, n_wanting))) for at in range(0, n_wanting, 2)]
    couples = [(at + (at >= n_wanting) * (n_wanting % 2)) // 2 for at in range(n_blocks)]
    for first in range(n_wanting):
        for second in range(first + 1, n_blocks):
            if apart := couples[second] - couples[first]:
                stages[min(apart, couples[-1] + 1 - apart).bit_length()].append((first, second))
    return [stages[stage] for stage in sorted(stages)]


def _ceilings(n: int, ceiling: float, lists: Lists | None) -> Floats:
    return np.full(n, ceiling) if lists is None else lists[1][:, -1]


def nearest(
    wanting: list[Placed],
    others: list[Placed],
    k: int,
    labels: Indices | None = None,
) -> Lists:
    """For the items of the first blocks, the k nearest among all, as from an index."""
    placed = wanting + others
    blocks = started([p.block for p in placed])
    tags = None if labels is None else started([as_it_is(labels[p.numbers]) for p in placed])
    unwanted = [dask.delayed(_ceilings)(len(p.numbers), -1.0, None) for p in others]
    lists: list[Any] = [None] * len(wanting)
    for number, stage in enumerate(_stages(len(wanting), len(placed))):
        lists = started(lists)  # so that no task's graph holds all the stages before it
        ceilings = [
            dask.delayed(_ceilings)(len(p.numbers), math.inf, so_far)
            for p, so_far in zip(wanting, lists, strict=True)
        ] + unwanted
        found = defaultdict(list)
        for pair in stage:
            given = ([of[i] for i in pair] if of else None for of in (blocks, ceilings, tags))
            task = dask.delayed(_blocks.neighbors)(k, number > 0, *given)
            for side, i in enumerate(pair):
                found[i].append((side, task))
        for i, block in enumerate(wanting):
            for start in range(0, len(found[i]), FAN_IN):
                sides, tasks = zip(*found[i][start : start + FAN_IN], strict=True)
                shape = len(block.numbers), k
                lists[i] = dask.delayed(_blocks.with_found)(shape, lists[i], sides, *tasks)
    neighbors, values = map(np.vstack, zip(*dask.compute(*lists), strict=True))
    return neighbors, values


def _for_all_pairs(
    search: Any, placed: list[Placed], max_share: float
) -> Iterator[tuple[Indices, Indices, Any]]:
    """The items of each block or two, with their search's result.

    Tasks run in batches that double, up to this share of all, which bounds the results that wait.
    """
    blocks, places = started([p.block for p in placed]), range(len(placed))
    pairs = [*zip(places), *combinations(places, 2)]
    size, most = 2, max(2, int(max_share * len(pairs)))
    while pairs:
        batch, pairs, size = pairs[:size], pairs[size:], min(2 * size, most)
        tasks = [search(*(blocks[i] for i in pair)) for pair in batch]
        for pair, result in zip(batch, dask.compute(*tasks), strict=True):
            yield placed[pair[0]].numbers, placed[pair[-1]].numbers, result


def require_pairs(budget: Budget, count: int) -> None:
    budget.require(count * _BYTES_PER_PAIR, f"a list of over {count} pairs", "lower the radius")


def close_pairs(placed: list[Placed], radius: float, budget: Budget) -> Found:
    """Each once."""
    search = partial(dask.delayed(_blocks.close_pairs), radius, as_it_is(budget))
    parts, count = [], 0
    for *_, found in _for_all_pairs(search, placed, 1):
        parts.append(found)
        count += len(found.rows)
        require_pairs(budget, count)
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def fill(placed: list[Placed], reduction: Reduction, square: Floats, pool: ThreadPool) -> None:
    """The blocks' items are its rows. One that spans blocks is reduced over those."""
    combine, neutral = _COMBINING[reduction]
    square.fill(neutral)
    for rows, columns, cells in _for_all_pairs(dask.delayed(_blocks.cells), placed, 1 / 8):
        part = square[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        combine(part, cells, out=part)
    mirror(square, pool)
