"""Engines for the methods whose distance is the least, greatest or mean over the members.

They merge without a matrix until few clusters are left, fill those clusters' matrix in one pass
over the pairs, and finish on it.
"""

import math

import numpy as np

from covey._core.arrays import Floats, Indices, index_full, index_range
from covey._hierarchy import plan
from covey._hierarchy.costs import Costs
from covey._hierarchy.engines.matrix import clusters_on_square
from covey._hierarchy.groups import Groups
from covey._hierarchy.merge_list import link_nearest, trace_slots
from covey._hierarchy.merges import Merges
from covey._hierarchy.methods import Update
from covey._hierarchy.stores.members import Members
from covey._hierarchy.stores.rows import OutOfRows, RowClusters
from covey._hierarchy.stores.shortlists import BYTES_AN_ENTRY, Shortlists
from covey._hierarchy.task import BYTES_A_CLUSTER, Task, empty_square, square_bytes
from covey._pairs.group_pairs import ListedGroupPairs
from covey._pairs.grouping import Grouping
from covey._spaces.space import Space

# Longer lists merge more before they run out, but a scan pays for their every change.
_LIST_LENGTH = 32


class Forest:
    """The clusters so far, numbered afresh after each batch of merges."""

    def __init__(self, task: Task, space: Space, leaders: Indices) -> None:
        assert task.method.reduction is not None
        self.task, self.space, self.reduction = task, space, task.method.reduction
        # A point of each cluster, by which its merges name it.
        self.leaders = leaders
        self.batches = [Merges.none()]

    def __len__(self) -> int:
        return len(self.leaders)

    @property
    def merges(self) -> Merges:
        return Merges.joined(self.batches)

    def merge(self, merges: Merges) -> Indices:
        """Returns each cluster's new number."""
        last = trace_slots(len(self), merges.first, merges.second)[0]
        survives = last == index_range(len(self))
        self.batches.append(merges.renamed(self.leaders))
        self.leaders = self.leaders.compress(survives)
        numbers: Indices = np.cumsum(survives) - 1
        return numbers.take(last)

    def retire(self, points: Indices) -> None:
        """Leave out the clusters that these points lead, which can merge no more."""
        self.leaders = self.leaders.compress(~np.isin(self.leaders, points))

    def grouping(self) -> Grouping:
        """With the label -1 for the points of retired clusters."""
        last, depth = trace_slots(self.task.n, *self.merges[:2])
        numbers = index_full(self.task.n, fill=-1)
        numbers[self.leaders] = index_range(len(self))
        if self.task.method.update != Update.WEIGHTED:
            return Grouping.of(numbers[last], len(self), self.task.weights)
        # Each merge halves a share. The floor keeps share * inf infinite.
        return Grouping(numbers[last], len(self), np.maximum(0.5 ** np.minimum(depth, 500), 1e-150))

    def sizes(self, grouping: Grouping) -> Floats:
        return np.bincount(grouping.labels + 1, self.task.weights)[1:].astype(np.float64)

    def list_bytes(self, k: int) -> int:
        return len(self) * (BYTES_A_CLUSTER + BYTES_AN_ENTRY * k)

    def lists(self, grouping: Grouping, k: int) -> tuple[Indices, Floats]:
        """Each cluster's k nearest, and their distances."""
        task, spent = self.task, self.list_bytes(k)
        task.budget.make_room(spent)
        if len(self) == task.n:
            return task.passes.finder(self.space, task.team, task.budget.less(spent)).nearest(k)
        return task.passes.nearest_groups(
            Groups(self.space, grouping, self.reduction, task.team), k
        )

    def merge_on_rows(self, limit: float) -> bool:
        """With a row for each union, while those fit. Returns whether all up to the limit merged.

        A hub that takes in the others one by one needs a single row, and no further pass.
        """
        grouping, task = self.grouping(), self.task
        pairs = ListedGroupPairs(self.space.pairs(), grouping, self.reduction)
        costs, sizes = Costs.within_range(False, pairs.magnitude), self.sizes(grouping)
        most = int((task.budget.limit / len(self) - BYTES_A_CLUSTER) / 8)
        clusters = RowClusters(task.method, sizes, task.team, costs.scale, pairs, most_rows=most)
        merger = task.merger(clusters, costs, limit * costs.scale)
        try:
            merger.run_heap()
        except OutOfRows:
            return False
        finally:
            self.merge(costs.merges(merger))
        return True

    def finish(self) -> Merges:
        """Every merge, with the last ones made on the clusters' matrix."""
        grouping, costs = self.grouping(), Costs.within_range(False, self.space.pairs().magnitude)
        self.task.budget.make_room(square_bytes(len(self)))
        task, square = self.task.among(self.sizes(grouping)), empty_square(len(self))
        task.passes.fill_groups(Groups(self.space, grouping, self.reduction, task.team), square)
        merges = task.merge_by_heap(clusters_on_square(task, square, costs), costs)
        return Merges.joined([*self.batches, merges.renamed(self.leaders)])


def by_spanning_tree(task: Task, space: Space) -> Merges:
    """Single linkage by the rounds of Boruvka (1926). Each at least halves the clusters."""
    components = task.passes.finder(space, task.team, task.budget).components(task.max_height)
    forest = Forest(task, space, components.order)
    task.team.stage("merging", task.n - 1)
    while not plan.leaves_spanning_tree(task, len(forest), components):
        merges = Merges(*link_nearest(*components.nearest(), task.max_height))
        successor = forest.merge(merges)
        task.team.advance(len(merges.heights))
        if len(forest) == 1 or not len(merges.heights):
            return forest.merges
        components.join(successor)
    del components
    return forest.finish()


def _affordable_length(task: Task, n_clusters: int, wanted: int) -> int:
    task.budget.require(
        n_clusters * (BYTES_A_CLUSTER + 2 * BYTES_AN_ENTRY),
        f"{task.method.name} linkage of {task.n} points",
        "summarise the points with birch first",
    )
    affordable = (task.budget.limit / n_clusters - BYTES_A_CLUSTER) / BYTES_AN_ENTRY
    return int(min(wanted, affordable, n_clusters - 1))


def by_shortlists(task: Task, space: Space, made: Merges | None = None) -> Merges:
    """Merge from lists of each cluster's nearest; when they run out, a pass makes new ones.

    It goes on from any merges that have been made, each as (slot kept, slot absorbed). They must
    leave at least two clusters.
    """
    greatest = space.greatest()
    merges = _by_lists(task, space, made, Costs().limit_under(greatest, task.max_height))
    return merges if greatest == math.inf else merges.completed_at(greatest, task.n)


def _by_lists(task: Task, space: Space, made: Merges | None, limit: float) -> Merges:
    forest, pairs, wanted = Forest(task, space, index_range(task.n)), space.pairs(), _LIST_LENGTH
    if made is not None:
        forest.merge(made)
    while True:
        before, k = len(forest), _affordable_length(task, len(forest), wanted)
        grouping = forest.grouping()
        sizes, lists = forest.sizes(grouping), forest.lists(grouping, k)
        members = Members(task.method, sizes, task.team, pairs, grouping)
        shortlists = Shortlists(members, *lists)
        merger = task.merger(shortlists, Costs(), limit)
        merger.run_rounds()
        merger.run_heap()
        finished = forest.leaders[shortlists.beyond(limit)]
        forest.merge(Costs().merges(merger))
        forest.retire(finished)
        if not merger.blocked or len(forest) < 2:
            return forest.merges
        del lists, members, shortlists, merger
        if plan.leaves_shortlists(task, space, before, len(forest), pairs.cost):
            return forest.finish()
        if k < wanted and plan.has_hub(before, len(forest), k) and forest.merge_on_rows(limit):
            return forest.merges
        wanted = 2 * k if plan.is_stalled(before, len(forest)) else k
