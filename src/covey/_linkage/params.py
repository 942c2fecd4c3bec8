"""LinkageParams: what every engine is given, and the memory that its clusters take."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from covey._data.dataset import Dataset
from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import ClusterStore, Merger, TieTolerance
from covey._linkage.methods import Method, Update
from covey._neighbors.cores import Cores, Density, Search
from covey._neighbors.index import NeighborIndex
from covey._neighbors.recall import Recall
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, Lists, group_totals, index_range, ones_for_none
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

BYTES_PER_CLUSTER = 200


def _row_stride(n: int) -> int:
    """An odd number of cache lines, so that a column spreads over the cache's sets."""
    return -(-n // 16) * 16 + 8


def square_bytes(n: int) -> int:
    return n * (8 * _row_stride(n) + BYTES_PER_CLUSTER)


def empty_square(n: int) -> Floats:
    return np.empty((n, _row_stride(n)))[:, :n]


@dataclass(slots=True)
class LinkageParams:
    method: Method
    n: int
    budget: Budget
    pool: ThreadPool
    weights: Floats | None = None
    connectivity: Graph | None = None
    max_height: float = math.inf
    algorithm: str = "auto"
    # The connectivity is that of the pairs within the radius, with their distances.
    has_close_pairs: bool = False
    # If there is one, a tie raises `Tied`, and heights this close count as tied too.
    slack: float | None = None
    # In place of the registry's choice. `rows` are then its points' rows in the whole, unless all.
    make_index: "Callable[[LinkageParams, Dataset], NeighborIndex] | None" = None
    rows: Indices | None = None
    recall: Recall | None = None
    # For single linkage by mutual reachability. The engine leaves the `cores` that it finds.
    density: Density | None = None
    cores: Cores | None = field(default=None, init=False)

    @property
    def sizes(self) -> Floats:
        return ones_for_none(self.weights, self.n)

    @property
    def radius(self) -> float:
        """Under a reducible method, clusters that merge within the height have a pair this close.

        Ward's height of two rows is at least their distance times the root of the lesser weight.
        """
        is_scaled = self.method.update == Update.WARD and self.weights is not None
        return self.max_height * (1 + 1e-9) / math.sqrt(self.sizes.min() if is_scaled else 1)

    def measured(self, dataset: Dataset) -> Dataset:
        """That whose distances the method merges by."""
        return (
            dataset.as_euclidean() if self.method.squared and self.method.is_standard else dataset
        )

    def weights_of(self, rows: Indices) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def among(self, sizes: Floats) -> "LinkageParams":
        """The same for clusters of these sizes."""
        return replace(self, n=len(sizes), weights=sizes)

    def without_copies(self, first: Indices) -> "LinkageParams":
        """The same for the `rows` that are their own first copy, with their copies' weights."""
        rows = np.flatnonzero(first == index_range(self.n))
        fewer = self.among(group_totals(first, self.sizes)[rows])
        fewer.rows = rows
        if self.connectivity is not None:
            fewer.connectivity = self.connectivity.renamed(rows.searchsorted(first), fewer.n)
        return fewer

    def index_of(
        self, dataset: Dataset, spent: float = 0, is_approximate: bool = False
    ) -> NeighborIndex:
        """With these bytes gone from the budget."""
        budget, recall = self.budget.less(spent), self.recall if is_approximate else None
        if self.make_index is not None:
            return self.make_index(replace(self, budget=budget, recall=recall), dataset)
        return index_of(dataset, self.pool, budget, recall)

    def list_length(self, least: int = 1) -> int:
        """That of the lists which show most of the core distances."""
        return max(least, 0 if self.density is None else self.density.list_length(self.weights))

    def find_cores(
        self, search: Search, least: int = 1, first: Lists | None = None
    ) -> Cores | None:
        """From lists of at least that length. The `first` may have been found already."""
        if self.density is not None:
            k, budget = self.list_length(least), Budget(self.budget.limit / 2)
            self.cores = Cores.of(
                self.density, self.weights, search, self.n, k, self.max_height, budget, first
            )
        return self.cores

    def merger(self, clusters: ClusterStore, costs: Costs, limit: float) -> Merger:
        tolerance = (
            None if self.slack is None else TieTolerance(self.slack * costs.scale, costs.squared)
        )
        return Merger(clusters, limit, tolerance)

    def merge_by_heap(self, clusters: ClusterStore, costs: Costs) -> Merges:
        merger = self.merger(clusters, costs, costs.limit(self.max_height))
        merger.run_heap()
        return costs.merges(merger)

    def merge_all(self, clusters: ClusterStore, costs: Costs, limit: float) -> Merges:
        """For a store that can always name a nearest: in rounds if it may, and then by heap."""
        merger = self.merger(clusters, costs, limit)
        if self.method.reducible:
            merger.run_rounds()
        merger.run_heap()
        return costs.merges(merger)
