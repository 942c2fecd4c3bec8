"""The indexes of long rows, quantized. They hand to brute force what would not pay, or fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from covey._data.centres import DenseCentres
from covey._data.dataset import Dataset, coordinates_of
from covey._data.dense.tiles import VectorDistances
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges, PairwiseDistances, SubsetDistances
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import boxes_prune
from covey._neighbors.quantized.quantizer import plain_quantizer, quantizer_for
from covey._neighbors.quantized.rows import QuantizedRows, padded
from covey._neighbors.quantized.scan import (
    DynamicQuantizedSearch,
    KNearest,
    Within,
    candidates_for,
    nearest_by_ranks,
    terms_by_field,
)
from covey._utils.arrays import Floats, Indices, Lists, Mask, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, as_vectors

# Under these, quantizing the rows takes longer than it saves.
_MIN_DIMS, _MIN_SIDE, _MIN_PAIRS = 16, 500, 2500**2
# An integer tile is no quicker than float64 under these columns, or for few queries, these points.
_MIN_FINE_DIMS, _MIN_RANKED = 96, 64
# Up to these many points, ranking them beats any index; and beats a scan along principal axes.
_ALWAYS_RANKED, _MAX_RANKED = 1024, 1 << 14
# Of a ranked point, beside its bytes.
_BYTES_BESIDE = 150
# A kd-tree that measures more of a sample than this is slower for one query than all the bytes.
_KEPT_SHARE = 0.1
# Beyond this, the bounds are not proved.
_MAX_DIMS = 1 << 16
# A kd-tree that measures more of a sample than this is slower. Under so many cells the share grows,
# up to that factor, as the lists then take as long as the tile.
KD_SHARE, _SCANNED_CELLS, _MAX_GROWTH = 0.3, 1.2e6, 1.8
# For long rows a kd-tree pays only with this many points a column.
_LONG_ROW, _POINTS_PER_COLUMN = 256, 200

# Queries are quantized this many at a time.
_QUERIES_AT_ONCE = 1 << 12
# The threads' scratch takes about as much memory as this many points.
_SCRATCH_POINTS = 1024
# One pair measured alone takes as long as this many in a tile.
_LONE_PAIR = 32
# A list of k takes k^2 steps to fill, each as long as this many pairs of brute force.
_LIST_STEP = 1 / 4
_SAMPLED_PAIRS = 1024
# The share of a budget that edges leave free, until they are made a graph.
_BESIDE_EDGES = 0.4


def _quantized_bytes(n: int, dims: int, k: int) -> int:
    """n quantized points, at three bytes a feature, and their candidates for the k nearest."""
    return (n + _SCRATCH_POINTS) * (3 * padded(dims) + 128 + 16 * candidates_for(k))


def is_quantizable(dataset: Dataset, min_dims: int = _MIN_DIMS) -> bool:
    if (coordinates := dataset.coordinates()) is None:
        return False
    points, _, formula = coordinates
    return formula.term.has_products and min_dims <= points.shape[1] <= _MAX_DIMS


def pairs_in_place(dataset: Dataset, rows: Indices | None = None) -> PairwiseDistances:
    """Of its coordinates, from all the queries or from these, with no copy of any row."""
    (points, queries, formula), centres = coordinates_of(dataset), dataset.centre_table
    if centres is not None:
        return centres if rows is None else SubsetDistances(centres, rows, index_range(len(points)))
    sources = points if queries is None else queries
    return VectorDistances(
        formula, sources if rows is None else as_vectors(sources).take(rows), points
    )


@dataclass
class QuantizedIndex(NeighborIndex):
    _kept_search: KNearest | None = field(default=None, init=False)
    _dynamic: DynamicQuantizedSearch | None = field(default=None, init=False)

    is_batched = True

    @classmethod
    def can_quantize(cls, dataset: Dataset) -> bool:
        is_large = min(dataset.shape) >= _MIN_SIDE and math.prod(dataset.shape) >= _MIN_PAIRS
        return is_large and is_quantizable(dataset)

    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        if (coordinates := dataset.coordinates()) is None or not cls.can_quantize(dataset):
            return False
        points, _, formula = coordinates
        n, dims = points.shape
        is_long = dims >= _LONG_ROW and n < _POINTS_PER_COLUMN * dims
        growth = min(math.sqrt(max(_SCANNED_CELLS / (n * dims), 1)), _MAX_GROWTH)
        return is_long or not boxes_prune(points, formula, pool, growth * KD_SHARE)

    def _pays(self, k: int, share_of_budget: float = 1) -> bool:
        points, queries, _ = self._coordinates
        n, dims = points.shape
        approximate = n if queries is None else n + min(len(queries), _QUERIES_AT_ONCE)
        fits = self.budget.fits(_quantized_bytes(approximate, dims, k) / share_of_budget)
        is_short = k * max(_LONE_PAIR, k * _LIST_STEP) < n
        return self.dataset.centre_table is not None or (is_short and fits)

    def _quantized(
        self, k: int = 1, ceiling: float | None = None, beyond: Mask | None = None
    ) -> QuantizedRows:
        (points, queries, formula), centres = self._coordinates, self.dataset.centre_table
        n_queries = len(points) / 2 if queries is None else len(queries)
        quantizer = quantizer_for(points, n_queries, formula.term.is_folded, k=k, ceiling=ceiling)
        lightness, spread = (0.5, 0.0) if centres is None else (centres.lightness, centres.spread)
        return QuantizedRows(points, quantizer, self.pool, lightness, spread, beyond=beyond)

    def _parts(
        self, quantized: QuantizedRows
    ) -> Iterator[tuple[Indices, tuple[QuantizedRows, QuantizedRows, PairwiseDistances, Formula]]]:
        """Some of the queries at a time, with the arguments of their scan."""
        _, queries, formula = self._coordinates
        assert queries is not None
        self.pool.stage("neighbors", len(queries))
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            rows = np.arange(start, min(start + _QUERIES_AT_ONCE, len(queries)))
            part = QuantizedRows(as_vectors(queries).take(rows), quantized.quantizer, self.pool)
            yield rows, (quantized, part, pairs_in_place(self.dataset, rows), formula)
            del part  # before the next is quantized
            self.pool.advance(len(rows))

    def _new_search(self, k: int, beyond: Mask | None = None) -> KNearest:
        quantized = self._quantized(k, beyond=beyond)
        return KNearest(quantized, None, pairs_in_place(self.dataset), self._coordinates.formula)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if not self._pays(k):
            return super().nearest(k, rows, labels)
        if self.dataset.has_queries:
            return self._nearest_to_queries(k)
        if labels is None and (rows is None or self._dynamic is None):
            count = self.dataset.shape[0] if rows is None else len(rows)
            self.pool.stage("neighbors", count, by_share=True)
        search = self._kept_search = self._kept_search or self._new_search(k)
        if self._dynamic is not None:
            self._dynamic.catch_up()
        search.keep_apart(labels)
        return search.nearest(index_range(self.dataset.shape[0]) if rows is None else rows, k)

    def _nearest_to_queries(self, k: int) -> Lists:
        shape = self.dataset.shape[0], k
        neighbors, distances = np.empty(shape, np.intp), np.empty(shape)
        for rows, given in self._parts(self._quantized(k)):
            neighbors[rows], distances[rows] = KNearest(*given).nearest(index_range(len(rows)), k)
            del given  # before the next part is quantized
        return neighbors, distances

    def nearest_across(
        self, k: int, is_second: Mask, radii: Floats, labels: Indices | None = None
    ) -> Lists:
        if not self._pays(k):
            return super().nearest_across(k, is_second, radii, labels)
        search = self._new_search(k, is_second)
        search.keep_apart(labels)
        return search.nearest_across(k, radii)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        pairs, rng = pairs_in_place(self.dataset), np.random.default_rng(0)
        rows, columns = (rng.integers(end, size=_SAMPLED_PAIRS) for end in self.dataset.shape)
        is_sparse = np.mean(pairs.at(rows, columns, self.pool) <= radius) * _LONE_PAIR < 1
        if not (is_sparse and self._pays(1, _BESIDE_EDGES)):
            return super().within(radius, budget, once)
        return self._edges(pairs, radius, budget).graph(*self.dataset.shape)

    def _edges(self, pairs: PairwiseDistances, radius: float, budget: Budget) -> Edges:
        edges, formula = Edges(self.pool.size, budget), self._coordinates.formula
        quantized = self._quantized(ceiling=formula.term_above(radius))
        if self.dataset.has_queries:
            for rows, given in self._parts(quantized):
                Within(*given).find(radius, edges, rows[0])
        else:
            self.pool.stage("neighbors", pairs.n_rows, by_share=True)
            Within(quantized, None, pairs, formula).find(radius, edges)
        return edges

    def dynamic(self, k: int) -> DynamicSearch:
        assert self.dataset.centre_table is not None
        self._kept_search = self._new_search(k)
        self._dynamic = DynamicQuantizedSearch(self._kept_search, self.dataset.centre_table)
        return self._dynamic

    def dynamic_bytes(self, k: int) -> float:
        """With float64 rows, should half of the points be in pairs at once."""
        n, dims = self._coordinates.points.shape
        return float(_quantized_bytes(n, dims, k) + 4 * n * dims)

    def share_measured(self, k: int) -> float:
        return candidates_for(k) / self.dataset.shape[1] if self._pays(k) else 1.0


class FewPointsIndex(QuantizedIndex):
    """For the nearest of up to some thousands of long points; or if it is kept, of any number."""

    @classmethod
    def _can_rank(cls, dataset: Dataset, min_dims: int) -> bool:
        centres = dataset.centre_table
        is_plain = dataset.has_queries and (centres is None or not centres.has_lightness)
        return is_plain and dataset.shape[1] > 0 and is_quantizable(dataset, min_dims)

    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        n_queries, n = dataset.shape
        if n_queries < _MIN_SIDE or n > _MAX_RANKED or not cls._can_rank(dataset, _MIN_FINE_DIMS):
            return False
        return n <= _ALWAYS_RANKED or super().suits(dataset, pool, budget)

    @classmethod
    def suits_few_queries(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        if dataset.shape[1] < _MIN_RANKED or not cls._can_rank(dataset, _MIN_DIMS):
            return False
        points, _, formula = coordinates_of(dataset)
        fits = budget.fits(len(points) * (padded(points.shape[1]) + _BYTES_BESIDE))
        return fits and (
            points.shape[1] >= _MIN_FINE_DIMS or not boxes_prune(points, formula, pool, _KEPT_SHARE)
        )

    def _pays(self, k: int, share_of_budget: float = 1) -> bool:
        return self.can_quantize(self.dataset) and super()._pays(k, share_of_budget)

    def _ranked(self) -> tuple[QuantizedRows, Floats]:
        (points, _, formula), centres = self._coordinates, self.dataset.centre_table
        quantizer = plain_quantizer(points, formula.term.is_folded)
        spread = 0.0 if centres is None else centres.spread
        quantized = QuantizedRows(points, quantizer, self.pool, spread=spread, two_sided=True)
        return quantized, terms_by_field(quantized)

    def _pairs_from(self, rows: Rows) -> PairwiseDistances:
        (points, _, formula), centres = self._coordinates, self.dataset.centre_table
        if centres is None:
            return VectorDistances(formula, rows, points)
        return DenseCentres(points, rows, np.zeros(rows.shape[1]), None, centres.spread)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if k > 1 and self.built is None:
            return super().nearest(k)
        _, queries, formula = self._coordinates
        assert queries is not None
        points = self._kept("ranked", self._ranked)
        return nearest_by_ranks(*points, queries, k, self._pairs_from, formula, self.pool)
