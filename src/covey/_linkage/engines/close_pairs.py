"""The engine for a low `max_height`, whose cost after one search follows the pairs within it.

Under a reducible method, two clusters that merge at a height h have two members within a radius
that h gives. So the graph of those pairs restricts nothing, its components are problems of their
own, and a row that has no such pair is never looked at again.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from covey._data.dataset import Space
from covey._inputs.sparse_distances import KnownPairs
from covey._linkage import plan
from covey._linkage.engines import connectivity
from covey._linkage.engines.sparse_graph import by_known_pairs
from covey._linkage.merges import Merges
from covey._linkage.params import Task
from covey._utils.arrays import Indices, index_range, index_zeros
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team

# Small components are solved together, in parts of about this many rows, or else pairs.
_PART_ROWS, _PART_PAIRS = 2048, 32_768


def _search(task: Task, space: Space) -> Graph | None:
    """None if the pairs are far more than the sample promised."""
    most = plan.most_close_pairs(task)
    try:
        budget = Budget(most * plan.BYTES_A_CLOSE_PAIR)
        found = task.index_of(space).within(task.radius, budget, once=True)
    except MemoryError:
        return None
    # The search has room for more than these, and how much more depends on the threads.
    return found if np.count_nonzero(found.rows < found.columns) <= most else None


def _in_parts(found: Graph) -> tuple[Indices, Graph, list[tuple[int, int]]]:
    """The rows that have a pair, sorted by component; their graph; and each part's stretch."""
    rows, first = np.flatnonzero(found.degrees), found.components()
    rows = rows[np.argsort(first[rows], kind="stable")]
    numbers = index_zeros(found.n_rows)
    numbers[rows] = index_range(len(rows))
    graph = found.renamed(numbers, len(rows))
    starts = np.append(np.flatnonzero(first[rows] == rows), len(rows))
    work = starts // _PART_ROWS + graph.starts[starts] // _PART_PAIRS
    # A component that crosses a multiple of either is a part of its own.
    crosses = np.flatnonzero(np.diff(work))
    ends = np.unique(starts[np.concatenate([[0, -1], crosses, crosses + 1])])
    return rows, graph, list(pairwise(ends.tolist()))


def _merge_part(task: Task, space: Space, rows: Indices, graph: Graph, team: Team) -> Merges:
    part = replace(task, n=len(rows), weights=task.weights_of(rows), team=team, make_index=None)
    if task.method.is_extreme:
        return by_known_pairs(part, KnownPairs(graph, math.inf)).renamed(rows)
    part, points = replace(part, connectivity=graph, has_close_pairs=True), space.take(rows)
    return connectivity.ENGINES[plan.connected_engine(part, points)](part, points).renamed(rows)


def by_close_pairs(task: Task, space: Space) -> Merges | None:
    """None if they turn out not to suit the task."""
    found = _search(task, space)
    if found is None:
        return None
    rows, graph, stretches = _in_parts(found)
    del found
    if not plan.allows_part(task, space, max((b - a for a, b in stretches), default=0)):
        return None

    def merge(stretch: tuple[int, int], team: Team) -> Merges:
        return _merge_part(task, space, rows[slice(*stretch)], graph.among(*stretch), team)

    small = [(start, stop) for start, stop in stretches if stop - start <= _PART_ROWS]
    large = [(start, stop) for start, stop in stretches if stop - start > _PART_ROWS]
    if task.method.is_extreme:  # which measures nothing, so only other parts can use the threads
        large, small = [], large + small
    parts = [merge(stretch, task.team) for stretch in large]
    parts += task.team.side_by_side("merging", merge, small)
    return Merges.joined([Merges.none(), *parts])
