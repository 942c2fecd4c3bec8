"""Engines for the methods whose distance is the least, greatest or mean over the members.

They merge without a matrix until few clusters are left, fill those clusters' matrix in one pass
over the pairs, and finish on it.
"""

import numpy as np

from covey._data.dataset import Dataset
from covey._distance.grouping import Grouping
from covey._distance.scans import ListedGroupDistances
from covey._linkage import plan
from covey._linkage.engines.matrix import clusters_on_square
from covey._linkage.engines.refill import merge_from_lists
from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import Merger, link_nearest, trace_slots
from covey._linkage.methods import Update
from covey._linkage.params import BYTES_PER_CLUSTER, LinkageParams, empty_square, square_bytes
from covey._linkage.stores.matrix import MatrixStore, OutOfRows
from covey._linkage.stores.neighbor_lists import BYTES_PER_ENTRY, Members, NeighborListStore
from covey._neighbors.components import LIST_LENGTH
from covey._neighbors.groups import Groups
from covey._utils.arrays import Floats, Indices, Lists, index_full, index_range, renumbered

# Longer lists merge more before they run out, but a scan pays for their every change.
_LIST_LENGTH = 32


class Forest:
    """The clusters so far, numbered afresh after each batch of merges."""

    def __init__(self, params: LinkageParams, dataset: Dataset, roots: Indices) -> None:
        assert params.method.reduction is not None
        self.params, self.dataset, self.reduction = params, dataset, params.method.reduction
        # A point of each cluster, by which its merges name it.
        self.roots = roots
        self.batches = [Merges.none()]

    def __len__(self) -> int:
        return len(self.roots)

    @property
    def merges(self) -> Merges:
        return Merges.joined(self.batches)

    def merge(self, merges: Merges) -> Indices:
        """Returns each cluster's new number."""
        last = trace_slots(len(self), merges.first, merges.second)[0]
        survives = last == index_range(len(self))
        self.batches.append(merges.renamed(self.roots))
        self.roots = self.roots.compress(survives)
        numbers: Indices = np.cumsum(survives) - 1
        return numbers.take(last)

    def after(self, merges: Merges, kept: Indices) -> "Forest":
        """A copy with these merges, and only these of the present clusters' numbers left, as the
        others can merge no more."""
        forest = Forest(self.params, self.dataset, self.roots)
        forest.batches = self.batches.copy()
        forest.merge(merges)
        forest.roots = self.roots[kept]
        return forest

    def grouping(self) -> Grouping:
        """With the label -1 for the points of retired clusters."""
        last, depth = trace_slots(self.params.n, *self.merges[:2])
        numbers = index_full(self.params.n, fill=-1)
        numbers[self.roots] = index_range(len(self))
        if self.params.method.update != Update.WEIGHTED:
            return Grouping.of(numbers[last], len(self), self.params.weights)
        # Each merge halves a share. The floor keeps share * inf infinite.
        return Grouping(numbers[last], len(self), np.maximum(0.5 ** np.minimum(depth, 500), 1e-150))

    def sizes(self, grouping: Grouping) -> Floats:
        return np.bincount(grouping.labels + 1, self.params.weights)[1:].astype(np.float64)

    def merge_on_rows(self, limit: float) -> bool:
        """With a row for each union, while those fit. Returns whether all up to the limit merged.

        A hub that takes in the others one by one needs a single row, and no further pass.
        """
        grouping, params = self.grouping(), self.params
        pairs = ListedGroupDistances(self.dataset.pairs(), grouping, self.reduction)
        costs, sizes = Costs.within_range(False, pairs.magnitude), self.sizes(grouping)
        most = int((params.budget.limit / len(self) - BYTES_PER_CLUSTER) / 8)
        clusters = MatrixStore(params.method, sizes, params.pool, costs.scale, pairs, max_rows=most)
        merger = params.merger(clusters, costs, limit * costs.scale)
        try:
            merger.run_heap()
        except OutOfRows:
            return False
        finally:
            self.merge(costs.merges(merger))
        return True

    def finish(self) -> Merges:
        """Every merge, with the last ones made on the clusters' matrix."""
        grouping, costs = self.grouping(), Costs.within_range(False, self.dataset.pairs().magnitude)
        self.params.budget.make_room(square_bytes(len(self)))
        cores = None if self.params.cores is None else self.params.cores.distances
        params, square = self.params.among(self.sizes(grouping)), empty_square(len(self))
        self.params.index_of(self.dataset).fill(square, Groups(grouping, self.reduction, cores))
        merges = params.merge_by_heap(clusters_on_square(params, square, costs), costs)
        return Merges.joined([*self.batches, merges.renamed(self.roots)])


def by_spanning_tree(params: LinkageParams, dataset: Dataset) -> Merges:
    """Single linkage by the rounds of Boruvka (1926). Each at least halves the clusters."""
    index = params.index_of(dataset).in_half_the_budget()
    # Longer lists spare the rounds some searches, unless those are quick.
    least = LIST_LENGTH if params.density and not index.is_subquadratic else 1
    components = index.components(params.max_height, params.find_cores(index.nearest, least))
    del index
    forest = Forest(params, dataset, components.order)
    params.pool.stage("merging", params.n - 1)
    while not plan.leaves_spanning_tree(params, len(forest), components):
        merges = Merges(*link_nearest(*components.nearest(), params.max_height))
        successor = forest.merge(merges)
        params.pool.advance(len(merges.heights))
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
        forest, params, n = self.forest, self.start.params, len(slots)
        fixed = len(self.start) * BYTES_PER_CLUSTER
        params.budget.require(
            fixed + 2 * n * BYTES_PER_ENTRY,
            f"{params.method.name} linkage of {params.n} points",
            "summarise the points with birch first",
        )
        self.k = int(min(self.wanted, (params.budget.limit - fixed) / (n * BYTES_PER_ENTRY), n - 1))
        params.budget.make_room(spent := fixed + n * self.k * BYTES_PER_ENTRY)
        index = params.index_of(forest.dataset, spent)
        if n == params.n:
            return index.nearest(self.k)
        others, keys = index.nearest_groups(Groups(forest.grouping(), forest.reduction), self.k)
        params.pool.stage("merging", len(self.start) - 1)
        for part in np.array_split(others, 16):  # with no second copy of the lists
            part[:] = renumbered(part, slots)
        return others, keys

    def to_refill(self, lists: NeighborListStore, merger: Merger) -> Indices | None:
        before, slots, params = len(self.forest), lists.within_limit(), self.start.params
        self.forest, after = self.start.after(Costs().merges(merger), slots), len(slots)
        lists.clear()
        if after < 2 or plan.leaves_neighbor_lists(params, self.forest.dataset, before, after):
            return None
        self.has_hub = self.k < self.wanted and plan.has_hub(before, after, self.k)
        self.wanted = 2 * self.k if plan.is_stalled(before, after) else self.k
        return None if self.has_hub else slots


def by_neighbor_lists(
    params: LinkageParams, dataset: Dataset, made: Merges | None = None
) -> Merges:
    """Merge from lists of each cluster's nearest; when they run out, a pass makes new ones.

    It goes on from any merges that have been made, each as (slot kept, slot absorbed). They must
    leave at least two clusters.
    """
    greatest = dataset.greatest()
    merges = _by_lists(params, dataset, made, Costs().limit_under(greatest, params.max_height))
    return merges.completed_at(greatest, params.n)


def _by_lists(params: LinkageParams, dataset: Dataset, made: Merges | None, limit: float) -> Merges:
    forest, wanted = Forest(params, dataset, index_range(params.n)), _LIST_LENGTH
    if made is not None:
        forest.merge(made)
    while True:
        grouping, source = forest.grouping(), _GroupLists(forest, wanted)
        members = Members(
            params.method, forest.sizes(grouping), params.pool, dataset.pairs(), grouping
        )
        del grouping
        merges, is_done = merge_from_lists(params, members, Costs(), limit, source)
        del members
        if is_done or len(source.forest) < 2:
            forest.merge(merges)
            return forest.merges
        forest, wanted = source.forest, source.wanted
        if not source.has_hub:
            return forest.finish()
        if forest.merge_on_rows(limit):
            return forest.merges
