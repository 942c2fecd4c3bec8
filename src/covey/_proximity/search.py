"""The exact neighbour search: a kd-tree where boxes can prune, and a scan of the tiles elsewhere.

Both give the same answer: of equal distances the lower row is nearer, and no point is its own
neighbour. Linkage also asks the tree for other components and weighted costs (kd_search.pxd).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats, Indices, identity
from covey._core.memory import Budget
from covey._core.team import Team
from covey._proximity.edges import Edges
from covey._proximity.formula import Term
from covey._proximity.kd_tree import KdTree
from covey._proximity.packets import PacketSearch
from covey._proximity.pairs import Pairs
from covey._proximity.registry import METRICS
from covey._proximity.selection import scan_between, scan_nearest
from covey._proximity.space import Space

_BOXED_TERMS = (Term.SQUARED, Term.ABSOLUTE, Term.LARGEST, Term.POWER, Term.WHOLE_POWER, Term.ANGLE)
# A tree repays its building only over this many queries.
_FEW_QUERIES = 100
# This many points are searched quickest as one leaf, by queries in any order.
_FEW_POINTS = 256
# In this many dimensions or fewer, boxes always prune.
FEW_DIMS = 6


class Neighbourhoods(NamedTuple):
    """Row i's neighbours are ``columns[starts[i]:starts[i + 1]]``, in no particular order."""

    starts: Indices
    columns: Indices
    distances: Floats

    @property
    def rows(self) -> Indices:
        return np.repeat(identity(len(self.starts) - 1), np.diff(self.starts))

    def where(self, keep: NDArray[np.bool_]) -> "Neighbourhoods":
        if keep.all():
            return self
        starts = np.concatenate([[0], np.cumsum(keep)])[self.starts]
        return Neighbourhoods(starts, self.columns[keep], self.distances[keep])

    @classmethod
    def of_lists(cls, columns: Indices, distances: Floats) -> "Neighbourhoods":
        starts = identity(len(columns) + 1) * columns.shape[1]
        return cls(starts, columns.ravel(), distances.ravel()).where(columns.ravel() >= 0)


def has_boxes(space: Space) -> bool:
    """Whether the distance to a box bounds the distances to its points."""
    return space.is_plain and space.formula.term in _BOXED_TERMS


def _tree_search(space: Space, team: Team) -> tuple[PacketSearch, Indices | None]:
    """A search of the points, and an order that keeps close queries together."""
    if len(space.points) <= _FEW_POINTS:
        return PacketSearch(KdTree(space.points, team, leaf_size=_FEW_POINTS), space.formula), None
    order = None if space.queries is None else KdTree(space.queries, team).order
    return PacketSearch(KdTree(space.points, team), space.formula), order


def nearest(space: Space, k: int, team: Team) -> tuple[Indices, Floats]:
    """Each query's k nearest points and their distances, nearest first."""
    among_themselves = space.queries is None
    if has_boxes(space) and space.shape[0] > _FEW_QUERIES:
        search, order = _tree_search(space, team)
        # Among the points themselves a scan measures each pair once, so half of them.
        if not among_themselves or space.dims <= FEW_DIMS or search.share_measured(k) < 0.6:
            neighbours, terms = search.nearest(k, space.queries, order)
            return neighbours, space.formula.finish(terms)
    return scan_nearest(space.pairs(), k, team, among_themselves, among_themselves)


def nearest_by_ward(space: Space, sizes: Floats, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    assert space.queries is not None
    search, order = _tree_search(replace(space, definition=METRICS["sqeuclidean"]), team)
    search.tree.set_weights(0.5 / sizes[search.tree.order], np.zeros(len(sizes)))
    return search.cheapest(space.queries, order)


def within(space: Space, radius: float, team: Team, budget: Budget) -> Neighbourhoods:
    """For each point, the others at a finite distance of at most `radius`."""
    if not has_boxes(space):
        return scan_within(space.pairs(), radius, team, budget)
    edges = Edges(team.size, budget)
    _tree_search(space, team)[0].within(space.formula.term_above(radius), edges)
    found = Neighbourhoods(*edges.by_row(len(space.points)))
    return found.where(space.formula.finish(found.distances) <= radius)


def scan_within(pairs: Pairs, radius: float, team: Team, budget: Budget) -> Neighbourhoods:
    edges = Edges(team.size, budget)
    scan_between(pairs, -math.inf, math.nextafter(radius, math.inf), edges, team, True)
    return Neighbourhoods(*edges.by_row(pairs.n_rows))
