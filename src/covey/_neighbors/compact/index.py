"""The indexes of sparse rows and of bits, which differ only in their `IndexSearch`."""

from abc import ABC, abstractmethod
from functools import cached_property

from covey._data.bits.dataset import BitDataset
from covey._data.dataset import Dataset
from covey._distance.pairwise import Edges
from covey._neighbors.compact.search import (
    BitSearch,
    DynamicSparseSearch,
    IndexSearch,
    SortedBits,
    SparseSearch,
    index_bytes,
)
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.index import PAIRS_PER_ENTRY, NeighborIndex
from covey._utils.arrays import Floats, Indices, Lists, Mask, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# An inverted index repays its building only over more queries than this.
_SCANNED_QUERIES = 16
# Brute force searches this many rows of bits as quickly.
_SCANNED_POINTS = 512
# Of a union's own copy.
_BYTES_PER_ENTRY = 16


class _CompactIndex(NeighborIndex, ABC):
    @property
    @abstractmethod
    def _search(self) -> IndexSearch: ...

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        n_queries, n = self.dataset.shape
        if rows is not None and labels is None and k * PAIRS_PER_ENTRY >= n:
            return super().nearest(k, rows)
        self._search.keep_apart(labels)
        return self._search.nearest(index_range(n_queries) if rows is None else rows, k)

    def nearest_across(
        self, k: int, is_second: Mask, radii: Floats, labels: Indices | None = None
    ) -> Lists:
        return self.nearest(k, labels=labels)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        edges = Edges(self.pool.size, budget)
        self._search.keep_apart(None)
        self._search.within(radius, edges, once)
        return edges.graph(*self.dataset.shape)

    def share_measured(self, k: int) -> float:
        return k / self.dataset.shape[1]


class InvertedIndex(_CompactIndex):
    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        if (coordinates := dataset.sparse_coordinates()) is None:
            return False
        pays = dataset.shape[0] > _SCANNED_QUERIES
        fits = budget.fits(index_bytes(coordinates.points.entries))
        return dataset.centre_table is not None or (pays and fits)

    @cached_property
    def _search(self) -> SparseSearch:
        coordinates = self.dataset.sparse_coordinates()
        assert coordinates is not None
        return SparseSearch(coordinates, self.pool, self.dataset.centre_table)

    def dynamic(self, k: int) -> DynamicSearch:
        return DynamicSparseSearch(self._search)

    def dynamic_bytes(self, k: int) -> float:
        coordinates = self.dataset.sparse_coordinates()
        assert coordinates is not None
        entries = coordinates.points.entries
        return index_bytes(entries) + _BYTES_PER_ENTRY * len(entries.values)


class BitIndex(_CompactIndex):
    dataset: BitDataset

    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        if not isinstance(dataset, BitDataset):
            return False
        return len(dataset.points) > _SCANNED_POINTS and budget.fits(dataset.points.packed.nbytes)

    suits_few_queries = suits

    @cached_property
    def _search(self) -> BitSearch:
        points = self._kept("sorted", lambda: SortedBits(self.dataset.points))
        return BitSearch(self.dataset.formula, points, self.dataset.queries, self.pool)
