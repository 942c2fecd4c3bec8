"""Scores of the nested cuts of a tree, from one pass over the pairs, or over centres."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from covey._clusters.silhouettes import widths
from covey._data.dataset import Dataset
from covey._distance.group_table import group_table
from covey._distance.grouping import Grouping
from covey._distance.pairwise import PairwiseDistances, SquaredDistances, fill
from covey._tree.cuts import by_count
from covey._tree.shape import Shape
from covey._utils.arrays import Floats, Indices, group_totals, index_range, index_zeros
from covey._utils.memory import Budget
from covey._utils.origin import exact_origin
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import ShiftedVectors, group_moments, magnitudes

# Large clusters are summed in pieces, so that the threads have this many more tasks to share.
_EXTRA_PIECES = 16


def _runs(labels: Indices, shape: Shape) -> Indices:
    """The same clusters, numbered along the leaves."""
    along = labels[shape.leaves]
    return np.cumsum(np.diff(along, prepend=along[0]) != 0)[shape.starts[: shape.n]]


def _owners(pieces: Indices, labels: Indices) -> Indices:
    """For each piece, the cluster that it is a part of."""
    owners = index_zeros(int(pieces.max()) + 1)
    owners[pieces] = labels
    return owners


class _Sums:
    """The weighted sum of distances from each point to each cluster of any coarser cut."""

    def __init__(self, sums: Floats, pieces: Indices) -> None:
        self.sums, self.pieces = sums, pieces

    @classmethod
    def of_pairs(
        cls, pairs: PairwiseDistances, pieces: Indices, weights: Floats, pool: ThreadPool
    ) -> "_Sums":
        summed = Grouping(pieces, int(pieces.max()) + 1, weights)
        return cls(group_table(pairs, summed, Grouping.singletons(len(pieces)), pool), pieces)

    @classmethod
    def of_centres(
        cls, dataset: Dataset, pieces: Indices, weights: Floats, pool: ThreadPool
    ) -> "_Sums":
        """In linear time, for a dataset that `has_spreads`."""
        count = int(pieces.max()) + 1
        pairs, _, spreads = dataset.spread_centres(pieces, count, weights, pool)
        means = fill(pairs, np.empty((len(pieces), count)), pool) + spreads
        return cls(np.multiply(means.T, np.bincount(pieces, weights)[:, None], order="C"), pieces)

    def to_clusters(self, labels: Indices) -> Floats:
        starts = np.flatnonzero(np.diff(_owners(self.pieces, labels), prepend=-1))
        return np.stack([part.sum(axis=0) for part in np.split(self.sums, starts[1:])])


def _silhouette(sums: Floats, labels: Indices, weights: Floats) -> float:
    sizes, own = group_totals(labels, weights), (labels, index_range(len(labels)))
    means = sums / sizes[:, None]
    inside, means[own] = means[own], np.inf
    each = widths(inside, means.min(axis=0), sizes[labels], weights)
    return float(np.average(each, weights=weights))


def _sum_of_squares(
    dataset: Dataset, finest: Indices, pieces: Indices, weights: Floats, pool: ThreadPool
) -> Callable[[Indices], float]:
    """Within the clusters of any cut that is no finer, in some unit."""
    given, count = dataset.coordinates(), int(finest.max()) + 1
    if given is not None and given.sums_squares:
        dims, exponent = given.points.shape[1], math.frexp(magnitudes(given.points)[1])[1] - 1
        unit = np.full(dims, 2.0**exponent)
        rows = ShiftedVectors(given.points, exact_origin(given.points), unit)
        sizes, means, squares = group_moments(rows, finest, count, weights)

        def by_means(labels: Indices) -> float:
            between = group_moments(means, _owners(finest, labels), count, sizes)[2]
            return float(squares.sum() + between.sum())

        return by_means
    if dataset.has_spreads:
        sums = _Sums.of_centres(dataset, finest, weights, pool)
    else:
        sums = _Sums.of_pairs(SquaredDistances(dataset.pairs()), pieces, weights, pool)

    def by_sums(labels: Indices) -> float:
        own = sums.to_clusters(labels)[labels, index_range(len(labels))]
        return float(np.sum(weights * own / np.bincount(labels, weights)[labels]) / 2)

    return by_sums


def score_cuts(
    shape: Shape,
    counts: list[int],
    dataset: Dataset,
    of_squares: Dataset,
    weights: Floats,
    pool: ThreadPool,
    budget: Budget,
) -> "np.recarray[Any, Any]":
    """Sums of squares are taken in `of_squares`: of its coordinates, or else of its distances."""
    n, finest = shape.n, _runs(by_count(shape, max(counts)).labels, shape)
    budget.require(
        8 * n * 4 * (max(counts) + _EXTRA_PIECES),
        f"scoring up to {max(counts)} clusters of {n} points",
        "score fewer clusters",
    )
    pieces = _runs(finest + shape.starts[:n] * _EXTRA_PIECES // n, shape)
    # A silhouette is a ratio, so its sums may be in any unit that keeps them finite.
    pairs = dataset.pairs()
    shares = weights * (2.0**-200 if pairs.magnitude > 1e200 else 1)
    if dataset.has_spreads:
        distances = _Sums.of_centres(dataset, finest, shares, pool)
    else:
        distances = _Sums.of_pairs(pairs, pieces, shares, pool)
    within = _sum_of_squares(of_squares, finest, pieces, weights, pool)

    total, levels, rows = within(index_zeros(n)), np.append(0, shape.heights), []
    # Weights stand for copies; below 1 they can only be relative.
    population = weights.sum() / min(weights.min(), 1)
    for k in counts:
        labels = _runs(by_count(shape, k).labels, shape)
        inside, gap = within(labels), levels[n - k + 1] - levels[n - k]
        if 0 < inside < np.inf:
            variance_ratio = (total - inside) / inside * float(population - k) / (k - 1)
        else:
            variance_ratio = np.inf if total > inside else 0.0
        silhouette = _silhouette(distances.to_clusters(labels), labels, weights)
        rows.append((k, gap, silhouette, variance_ratio))
    fields = [(name, np.float64) for name in ("height_gap", "silhouette", "calinski_harabasz")]
    return np.array(rows, [("n_clusters", np.intp), *fields]).view(np.recarray)
