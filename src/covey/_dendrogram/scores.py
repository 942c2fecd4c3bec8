"""Scores of the nested cuts of a tree, from one pass over the pairs."""

import math
from typing import Any

import numpy as np

from covey._clustering.silhouettes import widths
from covey._core.arrays import Floats, Indices, index_range, index_zeros
from covey._core.memory import Budget
from covey._core.moments import group_moments
from covey._core.table_rows import magnitudes
from covey._core.team import Team
from covey._core.vectors import ShiftedVectors
from covey._dendrogram.cuts import by_count
from covey._dendrogram.shape import Shape
from covey._pairs.fill import fill
from covey._pairs.group_pairs import GroupPairs
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.pairs import Pairs
from covey._pairs.views import SquaredPairs
from covey._spaces.space import Space

# Large clusters are summed in pieces, so that the threads have this many more tasks to share.
_EXTRA_PIECES = 16


def _runs(labels: Indices, shape: Shape) -> Indices:
    """The same clusters, numbered along the leaves."""
    along = labels[shape.leaves]
    return np.cumsum(np.diff(along, prepend=along[0]) != 0)[shape.starts[: shape.n]]


class _Sums:
    """The weighted sum of distances from each point to each cluster of any coarser cut."""

    def __init__(self, pairs: Pairs, pieces: Indices, weights: Floats, team: Team) -> None:
        n, count = len(pieces), int(pieces.max()) + 1
        groups = Grouping(pieces, count, weights), Grouping.singletons(n)
        self.sums = fill(
            GroupPairs(pairs, *groups, Reduction.MEAN, team), np.empty((count, n)), team
        )
        self.pieces = pieces

    def to_clusters(self, labels: Indices) -> Floats:
        owners = index_zeros(len(self.sums))
        owners[self.pieces] = labels
        return np.add.reduceat(self.sums, np.flatnonzero(np.diff(owners, prepend=-1)))


def _silhouette(sums: Floats, labels: Indices, weights: Floats) -> float:
    sizes, own = np.bincount(labels, weights).astype(float), (labels, index_range(len(labels)))
    means = sums / sizes[:, None]
    inside, means[own] = means[own], np.inf
    each = widths(inside, means.min(axis=0), sizes[labels], weights)
    return float(np.average(each, weights=weights))


def score_cuts(
    shape: Shape,
    counts: list[int],
    space: Space,
    of_squares: Space,
    weights: Floats,
    team: Team,
    budget: Budget,
) -> "np.recarray[Any, Any]":
    """Sums of squares are taken in `of_squares`: of its coordinates, or else of its distances."""
    pairs, given = space.pairs(), of_squares.coordinates()
    coordinates = given.points if given is not None and given.sums_squares else None
    n, finest = shape.n, _runs(by_count(shape, max(counts)).labels, shape)
    budget.require(
        8 * n * 4 * (max(counts) + _EXTRA_PIECES),
        f"scoring up to {max(counts)} clusters of {n} points",
        "score fewer clusters",
    )
    pieces = _runs(finest + shape.starts[:n] * _EXTRA_PIECES // n, shape)
    # A silhouette is a ratio, so its sums may be in any unit that keeps them finite.
    distances = _Sums(pairs, pieces, weights * (2.0**-200 if pairs.magnitude > 1e200 else 1), team)
    if coordinates is None:
        squares = _Sums(SquaredPairs(of_squares.pairs()), pieces, weights, team)
    else:
        dims, exponent = coordinates.shape[1], math.frexp(magnitudes(coordinates)[1])[1] - 1
        coordinates = ShiftedVectors(coordinates, np.zeros(dims), np.full(dims, 2.0**exponent))

    def within(labels: Indices, count: int) -> float:
        if coordinates is not None:
            return float(group_moments(coordinates, labels, count, weights)[2].sum())
        own = squares.to_clusters(labels)[labels, index_range(n)]
        return float(np.sum(weights * own / np.bincount(labels, weights)[labels]) / 2)

    total, levels, rows = within(index_zeros(n), 1), np.append(0, shape.heights), []
    # Weights stand for copies; below 1 they can only be relative.
    population = weights.sum() / min(weights.min(), 1)
    for k in counts:
        labels = _runs(by_count(shape, k).labels, shape)
        inside, gap = within(labels, k), levels[n - k + 1] - levels[n - k]
        if 0 < inside < np.inf:
            variance_ratio = (total - inside) / inside * float(population - k) / (k - 1)
        else:
            variance_ratio = np.inf if total > inside else 0.0
        silhouette = _silhouette(distances.to_clusters(labels), labels, weights)
        rows.append((k, gap, silhouette, variance_ratio))
    fields = [(name, np.float64) for name in ("height_gap", "silhouette", "calinski_harabasz")]
    return np.array(rows, [("n_clusters", np.intp), *fields]).view(np.recarray)
