"""The screen as a Finder. It hands a search to a scan where it would not pay, or not fit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from covey._core.arrays import Floats, Indices, index_range
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._core.vectors import Rows, as_vectors
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARES
from covey._neighbors.finder import Components, Finder
from covey._neighbors.screen.candidates import candidates_for
from covey._neighbors.screen.cheapest import Cheapest
from covey._neighbors.screen.codes import Codes, padded
from covey._neighbors.screen.components import LIST_LENGTH, ListedComponents
from covey._neighbors.screen.costs import CostPairs
from covey._neighbors.screen.frame import Frame, frame_for
from covey._neighbors.screen.sweep import Within
from covey._pairs.edges import Edges
from covey._pairs.pairs import Pairs

# Queries are coded this many at a time.
_QUERIES_AT_ONCE = 1 << 13
# One pair measured alone takes as long as this many in a tile.
_LONE_PAIR = 32
_SAMPLED_PAIRS = 1024


def screen_bytes(n: int, dims: int, k: int) -> int:
    """The codes of n points, at three bytes a feature, and their candidates for the k nearest."""
    return n * (3 * padded(dims) + 128 + 16 * candidates_for(k))


def _coded_parts(queries: Rows, frame: Frame, team: Team) -> Iterator[tuple[int, Rows, Codes]]:
    team.stage("neighbours", len(queries))
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        part = as_vectors(queries).take(index_range(len(queries))[start:][:_QUERIES_AT_ONCE])
        yield start, part, Codes(part, frame, team)
        team.advance(len(part))


@dataclass
class ScreenFinder(Finder):
    """For a formula whose term `has_products`."""

    points: Rows
    queries: Rows | None
    formula: Formula
    team: Team
    budget: Budget
    # The exact distances from some rows to others, with no copy of either.
    pairs: Callable[[Rows, Rows], Pairs]
    scan: Callable[[Team], Finder]

    def _suits(self, k: float) -> bool:
        n, dims = self.points.shape
        coded = n if self.queries is None else n + min(len(self.queries), _QUERIES_AT_ONCE)
        return k * _LONE_PAIR < n and self.budget.fits(screen_bytes(coded, dims, math.ceil(k)))

    def _codes(self, k: int = 1, ceiling: float | None = None) -> Codes:
        n_queries = len(self.points) / 2 if self.queries is None else len(self.queries)
        is_folded = self.formula.term.is_folded
        frame = frame_for(self.points, n_queries, is_folded, k=k, ceiling=ceiling)
        return Codes(self.points, frame, self.team)

    def _own_search(self, k: int) -> Cheapest:
        return Cheapest(self._codes(k), None, self.pairs(self.points, self.points), self.formula)

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        if not self._suits(k):
            return self.scan(self.team).nearest(k)
        if self.queries is None:
            self.team.stage("neighbours", len(self.points), by_share=True)
            return self._own_search(k).nearest(index_range(len(self.points)), k)
        codes, shape = self._codes(k), (len(self.queries), k)
        neighbours, distances = np.empty(shape, np.intp), np.empty(shape)
        for start, part, sources in _coded_parts(self.queries, codes.frame, self.team):
            search = Cheapest(codes, sources, self.pairs(part, self.points), self.formula)
            rows = slice(start, start + len(part))
            neighbours[rows], distances[rows] = search.nearest(index_range(len(part)), k)
        return neighbours, distances

    def within(self, radius: float, budget: Budget) -> Graph:
        n, sources = len(self.points), self.points if self.queries is None else self.queries
        pairs, rng = self.pairs(sources, self.points), np.random.default_rng(0)
        rows, columns = (rng.integers(end, size=_SAMPLED_PAIRS) for end in (len(sources), n))
        if (
            not self._suits(1)
            or np.mean(pairs.at(rows, columns, self.team) <= radius) * _LONE_PAIR > 1
        ):
            return self.scan(self.team).within(radius, budget)
        edges = Edges(self.team.size, budget)
        codes = self._codes(ceiling=self.formula.term_above(radius))
        if self.queries is None:
            self.team.stage("neighbours", n, by_share=True)
            Within(codes, None, pairs, self.formula).find(radius, edges)
        else:
            for start, part, coded in _coded_parts(self.queries, codes.frame, self.team):
                search = Within(codes, coded, self.pairs(part, self.points), self.formula)
                search.find(radius, edges, start)
        return edges.graph(len(sources), n)

    def components(self, radius: float) -> Components:
        if not self._suits(3 * LIST_LENGTH):  # for the lists, and for new ones beside them
            return self.scan(self.team).components(radius)
        self.team.stage("neighbours", len(self.points), by_share=True)
        return ListedComponents(self._own_search(LIST_LENGTH), len(self.points), radius)

    def share_measured(self, k: int) -> float:
        return candidates_for(k) / len(self.points) if self._suits(k) else 1.0


def nearest_by_ward(centres: Floats, sizes: Floats, queries: Rows, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    codes = Codes(centres, frame_for(centres, len(queries)), team, 0.5 / sizes)
    labels = []
    for _, part, sources in _coded_parts(queries, codes.frame, team):
        search = Cheapest(codes, sources, CostPairs(sources, codes), SQUARES)
        labels.append(search.nearest(index_range(len(part)), 1)[0][:, 0])
    return np.concatenate(labels)
