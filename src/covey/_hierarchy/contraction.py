"""Engines for the methods whose distance is the least, greatest or mean over the members.

They merge without a matrix until few clusters are left, fill those clusters' matrix in one pass
over the pairs, and finish on it.
"""

from dataclasses import replace

import numpy as np

from covey._core.arrays import Floats, Indices, identity
from covey._hierarchy.matrix import clusters_on_square
from covey._hierarchy.merge_list import link_nearest, trace_slots
from covey._hierarchy.merging import Merger
from covey._hierarchy.methods import Update
from covey._hierarchy.shortlists import Shortlists
from covey._hierarchy.task import (
    BYTES_A_CLUSTER,
    Costs,
    Merges,
    Source,
    Task,
    empty_square,
    pairs_of,
)
from covey._proximity.group_pairs import GroupPairs, contract
from covey._proximity.grouping import Grouping
from covey._proximity.pairs import Pairs
from covey._proximity.search import nearest
from covey._proximity.selection import scan_nearest
from covey._proximity.space import Space

# Longer lists merge more before they run out, but a scan pays for their every change.
_LIST_LENGTH = 32
_BYTES_AN_ENTRY = 17
# Merging on a matrix costs about this much a cell, in the unit of Pairs.cost.
_MATRIX_COST = 1.5


class Forest:
    """The clusters so far, numbered afresh after each batch of merges."""

    def __init__(self, task: Task, source: Source) -> None:
        assert task.method.reduction is not None
        self.task, self.source = task, source
        self.reduction = task.method.reduction
        self.grouping = Grouping.singletons(task.n)
        self.leaders = identity(task.n)
        self.merges = Merges.none()

    def __len__(self) -> int:
        return self.grouping.n_groups

    @property
    def sizes(self) -> Floats:
        return np.bincount(self.grouping.labels, self.task.sizes).astype(np.float64)

    def merge(self, merges: Merges) -> None:
        last, depth = trace_slots(len(self), merges.first, merges.second)
        self.merges = Merges.joined([self.merges, merges.renamed(self.leaders)])
        survives = last == identity(len(self))
        self.leaders = self.leaders[survives]
        old, labels = self.grouping, (np.cumsum(survives) - 1)[last][self.grouping.labels]
        if self.task.method.update == Update.WEIGHTED:
            # Each merge halves a share. The floor keeps share * inf infinite.
            shares = np.maximum(old.shares * 0.5 ** np.minimum(depth[old.labels], 500), 1e-150)
            self.grouping = Grouping(labels, len(self.leaders), shares)
        else:
            self.grouping = Grouping.of(labels, len(self.leaders), self.task.sizes)

    def _in_order(self) -> tuple[Pairs, Grouping]:
        """Points are sorted by cluster, so that a pass writes its sums in sequence."""
        if not isinstance(self.source, Space):
            return self.source, self.grouping
        labels, count, shares = self.grouping
        order = np.argsort(labels, kind="stable")
        return self.source.take(order).pairs(), Grouping(labels[order], count, shares[order])

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        """Each cluster's k nearest."""
        team = self.task.team
        if len(self) < self.task.n:
            pairs, grouping = self._in_order()
            groups = GroupPairs(pairs, grouping, grouping, self.reduction, team)
            return scan_nearest(groups, k, team, skip_diagonal=True)
        if isinstance(self.source, Space):
            return nearest(self.source, k, team)
        return scan_nearest(self.source, k, team, skip_diagonal=True, symmetric=True)

    def finish(self) -> Merges:
        """Every merge, with the last ones made on the clusters' matrix."""
        if len(self) == 1:
            return self.merges
        pairs, grouping = self._in_order()
        costs = Costs.within_range(False, pairs.magnitude)
        task, square = replace(self.task, sizes=self.sizes), empty_square(len(self))
        contract(pairs, grouping, self.reduction, square, task.team)
        merges = task.merge_by_heap(clusters_on_square(task, square, costs), costs)
        return Merges.joined([self.merges, merges.renamed(self.leaders)])


def by_scans(task: Task, source: Source) -> Merges:
    """Single linkage by Boruvka's rounds, each a pass that at least halves the clusters."""
    forest = Forest(task, source)
    while len(forest) > 1:
        neighbours, distances = forest.nearest(1)
        merges = Merges(*link_nearest(neighbours[:, 0], distances[:, 0], task.max_height))
        if not len(merges.heights):
            break
        forest.merge(merges)
        if task.allows_square(len(forest)):
            return forest.finish()
    return forest.merges


def _affordable_length(task: Task, n_clusters: int, wanted: int) -> int:
    task.budget.require(
        n_clusters * (BYTES_A_CLUSTER + 2 * _BYTES_AN_ENTRY),
        f"{task.method.name} linkage of {task.n} points",
        "summarise the points with birch first",
    )
    affordable = (task.budget.limit / n_clusters - BYTES_A_CLUSTER) / _BYTES_AN_ENTRY
    return int(min(wanted, affordable, n_clusters - 1))


def by_shortlists(task: Task, source: Source) -> Merges:
    """Merge from lists of each cluster's nearest; when they run out, a pass makes new ones."""
    forest, pairs, wanted = Forest(task, source), pairs_of(source), _LIST_LENGTH
    while True:
        before, k = len(forest), _affordable_length(task, len(forest), wanted)
        lists = forest.nearest(k)
        clusters = Shortlists(task.method, forest.sizes, task.team, pairs, forest.grouping, *lists)
        merger = Merger(clusters, Costs().limit(task.max_height))
        merger.run_rounds()
        merger.run_heap()
        forest.merge(Costs().merges(merger))
        if not merger.blocked:
            return forest.merges
        del lists, clusters, merger
        is_slow = len(forest) > 0.7 * before
        is_small = _MATRIX_COST * len(forest) ** 2 < pairs.cost * task.n**2
        if (is_slow or is_small) and task.allows_square(len(forest)):
            return forest.finish()
        wanted = 2 * k if is_slow else k
