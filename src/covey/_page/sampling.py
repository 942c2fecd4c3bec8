"""Measuring clusters by a sample of their rows: which are typical, and where the clusters lie."""

import math
from contextlib import suppress

import numpy as np

from covey._clusters.clustered import Measured, Observations
from covey._clusters.clustering import Clustering
from covey._clusters.medoids import best_rows
from covey._display.plane import classical_scaling, plane_of
from covey._distance.pairwise import fill
from covey._utils.arrays import Floats, Indices, group_rows, run_starts, runs
from covey._utils.thread_pool import ThreadPool

_TYPICAL = 5
# The pairs that are measured for one level and for one map; fewer if each is a Python call.
_LEVEL_PAIRS, _MAP_PAIRS, _COSTLY_SHARE = 5e7, 2e6, 1e-3
_LEAST_RANKED, _MOST_PLACED = 2 * _TYPICAL, 60
_ROWS_AT_ONCE = 50_000


class Samples:
    """Each cluster's rows in a random order, so that the first of them are a sample."""

    def __init__(self, own: Observations, labels: Indices, count: int, weights: Floats) -> None:
        self.own, self.labels, self.weights = own, labels, weights
        shuffled = np.random.default_rng(0).permutation(len(labels))
        members, self.starts = group_rows(labels[shuffled], count)
        self.members, self.sizes = shuffled[members], np.diff(self.starts)
        self.share = _COSTLY_SHARE if callable(own.measure.metric.name) else 1

    def _drawn(self, clusters: Indices, most: int) -> tuple[Indices, Indices]:
        """Up to so many rows of each, one cluster after another; and how many."""
        counts = np.minimum(self.sizes[clusters], most)
        return self.members[runs(self.starts[clusters], counts)], counts

    def typical(self, pool: ThreadPool) -> list[Indices]:
        """As `Clustering.representatives`, but among a sample of a large cluster."""
        count, found = len(self.sizes), []
        most = max(int(math.sqrt(self.share * _LEVEL_PAIRS / max(count, 1))), _LEAST_RANKED)
        step = _ROWS_AT_ONCE // most + 1
        for first in range(0, count, step):
            clusters = np.arange(first, min(first + step, count))
            rows = np.sort(self._drawn(clusters, most)[0])
            if not len(rows):
                found += [rows] * len(clusters)
                continue
            dataset = self.own.measure.dataset(self.own.points.take(rows), pool)
            about = self.labels[rows] - first, len(clusters), self.weights[rows]
            found += [rows[best] for best in best_rows(Measured(dataset, *about, pool), _TYPICAL)]
        return found

    def positions(self, clusters: Indices, level: Clustering, pool: ThreadPool) -> Floats:
        """Of some that have rows. Two columns or places are their own map."""
        most = int(math.sqrt(self.share * _MAP_PAIRS)) // len(clusters)
        rows, counts = self._drawn(clusters, min(max(most, 1), _MOST_PLACED))
        points, starts = self.own.points.take(rows), run_starts(counts)[:-1]
        if isinstance(points.values, np.ndarray) and points.are_numbers and points.shape[1] == 2:
            with suppress(ValueError):
                xy = plane_of(points.declared(), level).xy
                return np.asarray(np.add.reduceat(xy, starts) / counts[:, None])
        dataset = self.own.measure.dataset(points, pool)
        distances = np.nan_to_num(fill(dataset.pairs(), np.empty(dataset.shape), pool), posinf=-1)
        squares = np.where(distances < 0, 1, distances / (distances.max() or 1)) ** 2
        sums = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1)
        # The centres' square is the mean one between the groups, less half of that within each.
        within = np.diagonal(sums) / np.maximum(counts * (counts - 1), 1)
        between = sums / np.outer(counts, counts) - (within + within[:, None]) / 2
        np.fill_diagonal(between, 0)
        return classical_scaling(np.maximum(between, 0))[0]
