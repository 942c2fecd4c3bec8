"""The screen as a Finder. It hands a search to a scan where it would not pay, or not fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from covey._core.arrays import Floats, Indices, Mask, index_range
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._core.vectors import Rows, as_vectors
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARES
from covey._neighbors.finder import Components, Finder, Portion
from covey._neighbors.listed import LIST_LENGTH, ListedComponents
from covey._neighbors.scan import ScanBacked, ScanFinder
from covey._neighbors.screen.candidates import candidates_for
from covey._neighbors.screen.cheapest import Cheapest
from covey._neighbors.screen.codes import Codes, padded
from covey._neighbors.screen.costs import CostPairs
from covey._neighbors.screen.frame import frame_for, plain_frame
from covey._neighbors.screen.leaders import nearest_of_few
from covey._neighbors.screen.sweep import Within
from covey._pairs.edges import Edges
from covey._pairs.pairs import Pairs

# Queries are coded this many at a time.
_QUERIES_AT_ONCE = 1 << 12
# The threads' scratch takes about as much memory as this many points.
_SCRATCH_POINTS = 1024
# One pair measured alone takes as long as this many in a tile.
_LONE_PAIR = 32
# A list of k takes k^2 steps to fill, each as long as this many pairs of a scan. Of 20,000 rows, a
# scan is quicker from k = 250 at 32 columns, and from 450 at 384.
_LIST_STEP = 1 / 4
_SAMPLED_PAIRS = 1024
# The share of a budget that edges leave free, until they are made a graph.
_BESIDE_EDGES = 0.4


def screen_bytes(n: int, dims: int, k: int) -> int:
    """The codes of n points, at three bytes a feature, and their candidates for the k nearest."""
    return (n + _SCRATCH_POINTS) * (3 * padded(dims) + 128 + 16 * candidates_for(k))


def _parts(queries: Rows, team: Team) -> Iterator[tuple[slice, Rows]]:
    team.stage("neighbours", len(queries))
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        stop = min(start + _QUERIES_AT_ONCE, len(queries))
        yield slice(start, stop), as_vectors(queries).take(np.arange(start, stop))
        team.advance(stop - start)


@dataclass
class ScreenFinder(ScanBacked):
    """For a formula whose term `has_products`."""

    points: Rows
    queries: Rows | None
    formula: Formula
    team: Team
    budget: Budget
    # The exact distances from some rows to others, with no copy of either.
    pairs: Callable[[Rows, Rows], Pairs]
    scan: Callable[[Team], Finder]
    _kept_search: Cheapest | None = None

    def _suits(self, k: int, share_of_budget: float = 1) -> bool:
        n, dims = self.points.shape
        coded = n if self.queries is None else n + min(len(self.queries), _QUERIES_AT_ONCE)
        need = screen_bytes(coded, dims, k) / share_of_budget
        return k * max(_LONE_PAIR, k * _LIST_STEP) < n and self.budget.fits(need)

    def _codes(self, k: int = 1, ceiling: float | None = None, beyond: Mask | None = None) -> Codes:
        n_queries = len(self.points) / 2 if self.queries is None else len(self.queries)
        is_folded = self.formula.term.is_folded
        frame = frame_for(self.points, n_queries, is_folded, k=k, ceiling=ceiling)
        return Codes(self.points, frame, self.team, beyond=beyond)

    def _between(self, codes: Codes, part: Rows) -> tuple[Codes, Codes, Pairs, Formula]:
        """The arguments of a sweep of some queries."""
        sources = Codes(part, codes.frame, self.team)
        return codes, sources, self.pairs(part, self.points), self.formula

    def _own_search(self, k: int, beyond: Mask | None = None) -> Cheapest:
        codes = self._codes(k, beyond=beyond)
        return Cheapest(codes, None, self.pairs(self.points, self.points), self.formula)

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        if not self._suits(k):
            return self._scan.nearest(k)
        if self.queries is None:
            self.team.stage("neighbours", len(self.points), by_share=True)
            return self._own_search(k).nearest(index_range(len(self.points)), k)
        codes, shape = self._codes(k), (len(self.queries), k)
        neighbours, distances = np.empty(shape, np.intp), np.empty(shape)
        for rows, part in _parts(self.queries, self.team):
            search = Cheapest(*self._between(codes, part))
            neighbours[rows], distances[rows] = search.nearest(index_range(len(part)), k)
            del search  # before the next part is coded
        return neighbours, distances

    def nearest_to(self, rows: Indices, k: int) -> tuple[Indices, Floats]:
        if self._suits(k):
            self.team.stage("neighbours", len(rows), by_share=True)
            self._kept_search = self._kept_search or self._own_search(k)
            return self._kept_search.nearest(rows, k)
        return self._scan.nearest_to(rows, k)

    def nearest_for(self, portion: Portion) -> tuple[Indices, Floats]:
        if not self._suits(portion.k):
            return self._scan.nearest_for(portion)
        return self._own_search(portion.k, portion.beyond).nearest_for(portion)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        n, sources = len(self.points), self.points if self.queries is None else self.queries
        pairs, rng = self.pairs(sources, self.points), np.random.default_rng(0)
        rows, columns = (rng.integers(end, size=_SAMPLED_PAIRS) for end in (len(sources), n))
        is_sparse = np.mean(pairs.at(rows, columns, self.team) <= radius) * _LONE_PAIR < 1
        if not (is_sparse and self._suits(1, _BESIDE_EDGES)):
            return self._scan.within(radius, budget, once)
        return self._edges(pairs, radius, budget).graph(len(sources), n)

    def _edges(self, pairs: Pairs, radius: float, budget: Budget) -> Edges:
        edges = Edges(self.team.size, budget)
        codes = self._codes(ceiling=self.formula.term_above(radius))
        if self.queries is None:
            self.team.stage("neighbours", len(self.points), by_share=True)
            Within(codes, None, pairs, self.formula).find(radius, edges)
            return edges
        for rows, part in _parts(self.queries, self.team):
            Within(*self._between(codes, part)).find(radius, edges, rows.start)
        return edges

    def components(self, radius: float) -> Components:
        if not self._suits(LIST_LENGTH, 1 / 2):  # the rest is for the lists, old and new
            return self._scan.components(radius)
        self.team.stage("neighbours", len(self.points), by_share=True)
        return ListedComponents(self._own_search(LIST_LENGTH), len(self.points), radius)

    def share_measured(self, k: int) -> float:
        return candidates_for(k) / len(self.points) if self._suits(k) else 1.0


@dataclass(kw_only=True)
class FewFinder(ScanFinder):
    """For many queries among a few long points."""

    points: Rows
    queries: Rows
    formula: Formula
    pairs_of: Callable[[Rows, Rows], Pairs]

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        if k > 1:
            return super().nearest(k)
        frame = plain_frame(self.points, self.formula.term.is_folded)
        codes = Codes(self.points, frame, self.team, two_sided=True)
        return nearest_of_few(codes, self.queries, self.pairs_of, self.formula)


def nearest_by_ward(centres: Floats, sizes: Floats, queries: Rows, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    codes = Codes(centres, frame_for(centres, len(queries)), team, 0.5 / sizes)
    labels = []
    for _, part in _parts(queries, team):
        sources = Codes(part, codes.frame, team)
        search = Cheapest(codes, sources, CostPairs(sources, codes), SQUARES)
        labels.append(search.nearest(index_range(len(part)), 1)[0][:, 0])
    return np.concatenate(labels)
