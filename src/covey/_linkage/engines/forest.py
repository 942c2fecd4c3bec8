"""Engines for the methods whose distance is the least, greatest or mean over the members.

They merge without a matrix until few clusters are left, fill those clusters' matrix in one pass
over the pairs, and finish on it.
"""

import math

import numpy as np

from covey._data.dataset import Space
from covey._distance.grouping import Grouping
from covey._distance.scans import ListedGroupPairs
from covey._linkage import plan
from covey._linkage.engines.matrix import clusters_on_square
from covey._linkage.engines.refill import merge_from_lists
from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import Merger, link_nearest, trace_slots
from covey._linkage.methods import Update
from covey._linkage.params import BYTES_A_CLUSTER, Task, empty_square, square_bytes
from covey._linkage.stores.matrix import OutOfRows, RowClusters
from covey._linkage.stores.neighbor_lists import BYTES_AN_ENTRY, Members, Shortlists
from covey._neighbors.groups import Groups
from covey._neighbors.index import Lists
from covey._utils.arrays import Floats, Indices, index_full, index_range, renumbered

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

    def after(self, merges: Merges, kept: Indices | None = None) -> "Forest":
        """A copy with these merges, and only these of the present clusters' numbers left, as the
        others can merge no more."""
        forest = Forest(self.task, self.space, self.leaders)
        forest.batches = self.batches.copy()
        forest.merge(merges)
        forest.leaders = forest.leaders if kept is None else self.leaders[kept]
        return forest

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
        self.task.index_of(self.space).fill(square, Groups(grouping, self.reduction))
        merges = task.merge_by_heap(clusters_on_square(task, square, costs), costs)
        return Merges.joined([*self.batches, merges.renamed(self.leaders)])


def by_spanning_tree(task: Task, space: Space) -> Merges:
    """Single linkage by the rounds of Boruvka (1926). Each at least halves the clusters."""
    components = task.index_of(space).components(task.max_height)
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


class _GroupLists:
    """Each refill is a pass over all pairs, for every cluster. It gives up where the clusters'
    matrix would be quicker, or where a hub takes in the rest."""

    def __init__(self, start: Forest, wanted: int) -> None:
        self.start, self.forest, self.wanted = start, start, wanted
        self.k, self.has_hub = 0, False

    def nearest(self, slots: Indices) -> Lists:
        forest, task, n = self.forest, self.start.task, len(slots)
        fixed = len(self.start) * BYTES_A_CLUSTER
        task.budget.require(
            fixed + 2 * n * BYTES_AN_ENTRY,
            f"{task.method.name} linkage of {task.n} points",
            "summarise the points with birch first",
        )
        self.k = int(min(self.wanted, (task.budget.limit - fixed) / (n * BYTES_AN_ENTRY), n - 1))
        task.budget.make_room(spent := fixed + n * self.k * BYTES_AN_ENTRY)
        index = task.index_of(forest.space, spent)
        if n == task.n:
            return index.nearest(self.k)
        others, keys = index.nearest_groups(Groups(forest.grouping(), forest.reduction), self.k)
        task.team.stage("merging", len(self.start) - 1)
        for part in np.array_split(others, 16):  # with no second copy of the lists
            part[:] = renumbered(part, slots)
        return others, keys

    def to_refill(self, lists: Shortlists, merger: Merger) -> Indices | None:
        before, slots, task = len(self.forest), lists.within_limit(), self.start.task
        self.forest, after = self.start.after(Costs().merges(merger), slots), len(slots)
        lists.clear()
        if after < 2 or plan.leaves_shortlists(task, self.forest.space, before, after):
            return None
        self.has_hub = self.k < self.wanted and plan.has_hub(before, after, self.k)
        self.wanted = 2 * self.k if plan.is_stalled(before, after) else self.k
        return None if self.has_hub else slots


def by_shortlists(task: Task, space: Space, made: Merges | None = None) -> Merges:
    """Merge from lists of each cluster's nearest; when they run out, a pass makes new ones.

    It goes on from any merges that have been made, each as (slot kept, slot absorbed). They must
    leave at least two clusters.
    """
    greatest = space.greatest()
    merges = _by_lists(task, space, made, Costs().limit_under(greatest, task.max_height))
    return merges if greatest == math.inf else merges.completed_at(greatest, task.n)


def _by_lists(task: Task, space: Space, made: Merges | None, limit: float) -> Merges:
    forest, wanted = Forest(task, space, index_range(task.n)), _LIST_LENGTH
    if made is not None:
        forest.merge(made)
    while True:
        grouping, source = forest.grouping(), _GroupLists(forest, wanted)
        members = Members(task.method, forest.sizes(grouping), task.team, space.pairs(), grouping)
        del grouping
        merges, is_done = merge_from_lists(task, members, Costs(), limit, source)
        del members
        if is_done or len(source.forest) < 2:
            return forest.after(merges).merges
        forest, wanted = source.forest, source.wanted
        if not source.has_hub:
            return forest.finish()
        if forest.merge_on_rows(limit):
            return forest.merges
