"""Searching all pairs of some blocks, as Dask's tasks. Each holds one block, or two."""

import math
from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

import dask
import numpy as np

from covey._core.arrays import Floats, Indices
from covey._core.memory import Budget
from covey.distributed import _blocks
from covey.distributed._blocks import Found, Lists
from covey.distributed._tables import as_it_is, started

_FAN_IN = 8
# Of an edge, while the workers' edges become a graph.
_BYTES_AN_EDGE = 72


class Placed(NamedTuple):
    """The task that gives a block, and the numbers of its items."""

    block: Any
    numbers: Indices


def _stages(n_wanting: int, n_blocks: int) -> list[list[tuple[int, ...]]]:
    """Each block that wants neighbours alone, and then with twice as many others at each stage.

    A stage looks no farther than the lists of the last, so that each finds about k more for an
    item, however many tasks it has.
    """
    stages: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    for first in range(n_wanting):
        stages[0].append((first,))
        for second in range(first + 1, n_blocks):
            apart = min(second - first, n_blocks - second + first)
            stages[apart.bit_length()].append((first, second))
    return [stages[stage] for stage in sorted(stages)]


def _ceilings(n: int, ceiling: float, lists: Lists | None) -> Floats:
    return np.full(n, ceiling) if lists is None else np.minimum(lists[1][:, -1], ceiling)


def nearest(
    wanting: list[Placed],
    others: list[Placed],
    k: int,
    labels: Indices | None = None,
    ceiling: float = math.inf,
) -> Lists:
    """For the items of the first blocks, the k nearest among all, as from a `Finder`."""
    placed = wanting + others
    blocks = started([p.block for p in placed])
    numbers = started([as_it_is(p.numbers) for p in wanting])
    tags = None if labels is None else started([as_it_is(labels[p.numbers]) for p in placed])
    lists: list[Any] = [None] * len(wanting)
    for stage in _stages(len(wanting), len(placed)):
        ceilings = [
            dask.delayed(_ceilings)(len(p.numbers), ceiling, so_far)
            for p, so_far in zip(wanting, lists, strict=True)
        ] + [None] * len(others)
        found = defaultdict(list)
        for pair in stage:
            given = ([of[i] for i in pair] if of else None for of in (blocks, ceilings, tags))
            task = dask.delayed(_blocks.neighbours)(k, *given)
            for i in pair:
                found[i].append(task)
        for i in range(len(wanting)):
            for start in range(0, len(found[i]), _FAN_IN):
                some = found[i][start : start + _FAN_IN]
                lists[i] = dask.delayed(_blocks.with_found)(numbers[i], k, lists[i], *some)
        lists = started(lists)
    neighbours, values = map(np.vstack, zip(*dask.compute(*lists), strict=True))
    return neighbours, values


def _all_pairs(n_blocks: int) -> list[tuple[int, ...]]:
    return sorted([*zip(range(n_blocks)), *combinations(range(n_blocks), 2)])


def _count(found: Found) -> int:
    return len(found.rows)


def close_pairs(placed: list[Placed], radius: float, budget: Budget) -> Found:
    """Each once. They are counted before they are fetched."""
    blocks, search = started([p.block for p in placed]), dask.delayed(_blocks.close_pairs)
    limit = as_it_is(budget)
    found = started(
        [search(radius, limit, *(blocks[i] for i in pair)) for pair in _all_pairs(len(blocks))]
    )
    count = sum(dask.compute(*map(dask.delayed(_count), found)))
    budget.require(2 * count * _BYTES_AN_EDGE, f"a list of {count} pairs", "lower the radius")
    return Found(*map(np.concatenate, zip(*dask.compute(*found), strict=True)))


def fill(placed: list[Placed], square: Floats) -> None:
    """The blocks' items are its rows, in order. It fetches a row of blocks at a time."""
    blocks, pairs = started([p.block for p in placed]), _all_pairs(len(placed))
    tasks = [dask.delayed(_blocks.cells)(*(blocks[i] for i in pair)) for pair in pairs]
    tasks, spans = started(tasks), [slice(p.numbers[0], p.numbers[-1] + 1) for p in placed]
    for at, rows in enumerate(spans):
        count = len(spans) - at
        for columns, cells in zip(spans[at:], dask.compute(*tasks[:count]), strict=True):
            square[rows, columns], square[columns, rows] = cells, cells.T
        del tasks[:count]
