"""The indexes of long rows, by their codes. They hand to brute force what would not pay, or fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from covey._data.dataset import Space
from covey._data.dense.tiles import VectorPairs
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges, Pairs, SubsetPairs
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.index import Lists, NeighborIndex
from covey._neighbors.kd_tree.index import boxes_prune
from covey._neighbors.quantized.quantizer import frame_for, plain_frame
from covey._neighbors.quantized.rows import Codes, padded
from covey._neighbors.quantized.scan import (
    MOST_POINTS,
    Cheapest,
    DynamicScreenSearch,
    Within,
    candidates_for,
    nearest_of_few,
)
from covey._utils.arrays import Floats, Indices, Mask, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team
from covey._utils.vectors import as_vectors

# Under these, coding the rows takes longer than it saves.
_LEAST_DIMS, _LEAST_SIDE, _LEAST_PAIRS = 16, 500, 2500**2
# Under these, one pass of an integer tile is no quicker than one of float64.
_LEAST_FINE_DIMS, _LEAST_RANKED = 96, 64
# Beyond this, the bounds are not proved.
_MOST_DIMS = 1 << 16
# A kd-tree that measures more of a sample than this is slower. Under so many cells the share grows,
# up to that factor, as the lists then take as long as the tile.
KD_SHARE, _SWEPT_CELLS, _MOST_GROWTH = 0.3, 1.2e6, 1.8
# For long rows a kd-tree pays only with this many points a column.
_LONG_ROW, _POINTS_A_COLUMN = 256, 200

# Queries are coded this many at a time.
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


def _code_bytes(n: int, dims: int, k: int) -> int:
    """The codes of n points, at three bytes a feature, and their candidates for the k nearest."""
    return (n + _SCRATCH_POINTS) * (3 * padded(dims) + 128 + 16 * candidates_for(k))


def _can_be_coded(space: Space, least_dims: int) -> bool:
    if (coordinates := space.coordinates()) is None:
        return False
    points, _, formula = coordinates
    return formula.term.has_products and least_dims <= points.shape[1] <= _MOST_DIMS


class FewPointsIndex(NeighborIndex):
    """For many queries among a few long points."""

    @classmethod
    def suits(cls, space: Space, team: Team, budget: Budget) -> bool:
        n_queries, n = space.shape
        are_few = _LEAST_RANKED <= n <= MOST_POINTS and n_queries >= _LEAST_SIDE
        is_plain = space.has_queries and space.centre_table is None
        return are_few and is_plain and _can_be_coded(space, _LEAST_FINE_DIMS)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if k > 1:
            return super().nearest(k)
        points, queries, formula = self._coordinates
        assert queries is not None
        frame = plain_frame(points, formula.term.is_folded)
        codes = Codes(points, frame, self.team, two_sided=True)
        return nearest_of_few(codes, queries, partial(VectorPairs, formula), formula)


@dataclass
class QuantizedIndex(NeighborIndex):
    _kept_search: Cheapest | None = field(default=None, init=False)
    _dynamic: DynamicScreenSearch | None = field(default=None, init=False)

    is_batched = True

    @classmethod
    def can_code(cls, space: Space) -> bool:
        is_large = min(space.shape) >= _LEAST_SIDE and math.prod(space.shape) >= _LEAST_PAIRS
        return is_large and _can_be_coded(space, _LEAST_DIMS)

    @classmethod
    def suits(cls, space: Space, team: Team, budget: Budget) -> bool:
        if (coordinates := space.coordinates()) is None or not cls.can_code(space):
            return False
        points, _, formula = coordinates
        n, dims = points.shape
        is_long = dims >= _LONG_ROW and n < _POINTS_A_COLUMN * dims
        growth = min(math.sqrt(max(_SWEPT_CELLS / (n * dims), 1)), _MOST_GROWTH)
        return is_long or not boxes_prune(points, formula, team, growth * KD_SHARE)

    def _pays(self, k: int, share_of_budget: float = 1) -> bool:
        points, queries, _ = self._coordinates
        n, dims = points.shape
        coded = n if queries is None else n + min(len(queries), _QUERIES_AT_ONCE)
        fits = self.budget.fits(_code_bytes(coded, dims, k) / share_of_budget)
        is_short = k * max(_LONE_PAIR, k * _LIST_STEP) < n
        return self.space.centre_table is not None or (is_short and fits)

    def _codes(self, k: int = 1, ceiling: float | None = None, beyond: Mask | None = None) -> Codes:
        (points, queries, formula), centres = self._coordinates, self.space.centre_table
        n_queries = len(points) / 2 if queries is None else len(queries)
        frame = frame_for(points, n_queries, formula.term.is_folded, k=k, ceiling=ceiling)
        lightness, spread = (0.5, 0.0) if centres is None else (centres.lightness, centres.spread)
        return Codes(points, frame, self.team, lightness, spread, beyond=beyond)

    def _exact(self, rows: Indices | None = None) -> Pairs:
        """From all the queries or from these, with no copy of any row."""
        points, queries, formula = self._coordinates
        if (centres := self.space.centre_table) is not None:
            return centres if rows is None else SubsetPairs(centres, rows, index_range(len(points)))
        sources = points if queries is None else queries
        return VectorPairs(
            formula, sources if rows is None else as_vectors(sources).take(rows), points
        )

    def _parts(self, codes: Codes) -> Iterator[tuple[Indices, tuple[Codes, Codes, Pairs, Formula]]]:
        """Some of the queries at a time, with the arguments of their sweep."""
        _, queries, formula = self._coordinates
        assert queries is not None
        self.team.stage("neighbours", len(queries))
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            rows = np.arange(start, min(start + _QUERIES_AT_ONCE, len(queries)))
            part = as_vectors(queries).take(rows)
            yield rows, (codes, Codes(part, codes.frame, self.team), self._exact(rows), formula)
            self.team.advance(len(rows))

    def _new_search(self, k: int, beyond: Mask | None = None) -> Cheapest:
        codes = self._codes(k, beyond=beyond)
        return Cheapest(codes, None, self._exact(), self._coordinates.formula)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if not self._pays(k):
            return super().nearest(k, rows, labels)
        if self.space.has_queries:
            return self._nearest_to_queries(k)
        if labels is None and (rows is None or self._dynamic is None):
            count = self.space.shape[0] if rows is None else len(rows)
            self.team.stage("neighbours", count, by_share=True)
        search = self._kept_search = self._kept_search or self._new_search(k)
        if self._dynamic is not None:
            self._dynamic.catch_up()
        search.keep_apart(labels)
        return search.nearest(index_range(self.space.shape[0]) if rows is None else rows, k)

    def _nearest_to_queries(self, k: int) -> Lists:
        shape = self.space.shape[0], k
        neighbours, distances = np.empty(shape, np.intp), np.empty(shape)
        for rows, given in self._parts(self._codes(k)):
            neighbours[rows], distances[rows] = Cheapest(*given).nearest(index_range(len(rows)), k)
            del given  # before the next part is coded
        return neighbours, distances

    def nearest_across(
        self, k: int, is_second: Mask, radii: Floats, labels: Indices | None = None
    ) -> Lists:
        if not self._pays(k):
            return super().nearest_across(k, is_second, radii, labels)
        search = self._new_search(k, is_second)
        search.keep_apart(labels)
        return search.nearest_across(k, radii)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        pairs, rng = self._exact(), np.random.default_rng(0)
        rows, columns = (rng.integers(end, size=_SAMPLED_PAIRS) for end in self.space.shape)
        is_sparse = np.mean(pairs.at(rows, columns, self.team) <= radius) * _LONE_PAIR < 1
        if not (is_sparse and self._pays(1, _BESIDE_EDGES)):
            return super().within(radius, budget, once)
        return self._edges(pairs, radius, budget).graph(*self.space.shape)

    def _edges(self, pairs: Pairs, radius: float, budget: Budget) -> Edges:
        edges, formula = Edges(self.team.size, budget), self._coordinates.formula
        codes = self._codes(ceiling=formula.term_above(radius))
        if self.space.has_queries:
            for rows, given in self._parts(codes):
                Within(*given).find(radius, edges, rows[0])
        else:
            self.team.stage("neighbours", pairs.n_rows, by_share=True)
            Within(codes, None, pairs, formula).find(radius, edges)
        return edges

    def dynamic(self, k: int) -> DynamicSearch:
        assert self.space.centre_table is not None
        self._kept_search = self._new_search(k)
        self._dynamic = DynamicScreenSearch(self._kept_search, self.space.centre_table)
        return self._dynamic

    def dynamic_bytes(self, k: int) -> float:
        """With float64 rows, should half of the points be in pairs at once."""
        n, dims = self._coordinates.points.shape
        return float(_code_bytes(n, dims, k) + 4 * n * dims)

    def share_measured(self, k: int) -> float:
        return candidates_for(k) / self.space.shape[1] if self._pays(k) else 1.0
