"""The engine for a low `max_height`, whose cost after one search follows the pairs within it.

Under a reducible method, two clusters that merge at a height h have two members within a radius
that h gives. So the graph of those pairs restricts nothing, its components are problems of their
own, and a row that has no such pair is never looked at again.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from covey._data.dataset import Dataset
from covey._inputs.sparse_distances import SparseDistances
from covey._linkage import plan
from covey._linkage.engines import connectivity
from covey._linkage.engines.sparse_graph import by_sparse_graph
from covey._linkage.merges import Merges
from covey._linkage.params import LinkageParams
from covey._utils.arrays import Indices, index_range, index_zeros
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# Small components are solved together, in parts of about this many rows, or else pairs.
_PART_ROWS, _PART_PAIRS = 2048, 32_768


def close_pairs(params: LinkageParams, dataset: Dataset) -> Graph | None:
    """Each once, from its lower row; or None if they are far more than the sample promised."""
    most = plan.max_close_pairs(params)
    try:
        budget = Budget(most * plan.BYTES_PER_CLOSE_PAIR)
        index = params.index_of(dataset, is_approximate=plan.may_miss_pairs(params, dataset))
        found = index.within(params.radius, budget, once=True)
    except MemoryError:
        return None
    # The search has room for more than these, and how much more depends on the threads.
    found = found.where(found.rows < found.columns)
    return found if len(found.columns) <= most else None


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


def _merge_part(
    params: LinkageParams, dataset: Dataset, rows: Indices, graph: Graph, pool: ThreadPool
) -> Merges:
    part = replace(params, n=len(rows), weights=params.weights_of(rows), pool=pool, make_index=None)
    if params.method.is_extreme:
        return by_sparse_graph(part, SparseDistances(graph, math.inf)).renamed(rows)
    part, points = replace(part, connectivity=graph, has_close_pairs=True), dataset.take(rows)
    return connectivity.ENGINES[plan.connected_engine(part, points)](part, points).renamed(rows)


def by_close_pairs(params: LinkageParams, dataset: Dataset) -> Merges | None:
    """None if they turn out not to suit the call."""
    found = close_pairs(params, dataset)
    if found is None:
        return None
    rows, graph, stretches = _in_parts(found)
    del found
    if not plan.allows_part(params, dataset, max((b - a for a, b in stretches), default=0)):
        return None

    def merge(stretch: tuple[int, int], pool: ThreadPool) -> Merges:
        return _merge_part(params, dataset, rows[slice(*stretch)], graph.among(*stretch), pool)

    small = [(start, stop) for start, stop in stretches if stop - start <= _PART_ROWS]
    large = [(start, stop) for start, stop in stretches if stop - start > _PART_ROWS]
    if params.method.is_extreme:  # which measures nothing, so only other parts can use the threads
        large, small = [], large + small
    parts = [merge(stretch, params.pool) for stretch in large]
    parts += params.pool.side_by_side("merging", merge, small)
    return Merges.joined([Merges.none(), *parts])
