"""Silhouettes (Rousseeuw, 1987): how much nearer a row is to its own cluster than to the next."""

import numpy as np

from covey._clusters.clustered import Measured
from covey._data.dataset import Dataset
from covey._distance.grouping import Grouping
from covey._distance.pairwise import OffsetDistances, mean_distances
from covey._distance.scans import scan_nearest
from covey._utils.arrays import Floats, Indices, group_totals, sorted_groups
from covey._utils.thread_pool import ThreadPool

# Centres are three float64 rows each, so they serve only where clusters have this many on average.
_ROWS_PER_CENTRE = 8


def widths(own: Floats, outside: Floats, sizes: Floats, weights: Floats) -> Floats:
    """From each row's mean distance to its cluster, itself included, and that cluster's weight.

    A weight stands for copies. A row alone, or as far from its own as from the next, gets 0.
    """
    others = sizes - np.minimum(weights, 1)
    with np.errstate(all="ignore"):
        inside = own * (sizes / others)
        ratios = np.where(inside < outside, 1 - inside / outside, outside / inside - 1)
    return np.where(np.isnan(ratios) | (others <= 0), 0, ratios)


def _by_centres(
    dataset: Dataset, labels: Indices, count: int, weights: Floats, pool: ThreadPool
) -> tuple[Floats, Floats]:
    pairs, own, spreads = dataset.spread_centres(labels, count, weights, pool)
    nearest, means = scan_nearest(OffsetDistances(pairs, spreads), 2, pool, skip_diagonal=False)
    return own + spreads[labels], np.where(nearest[:, 0] == labels, means[:, 1], means[:, 0])


def silhouettes(measured: Measured) -> Floats:
    """NaN for the rows that are in no cluster, which are left out of every mean."""
    dataset, labels, _, weights, pool = measured
    rows, groups, numbers = sorted_groups(labels)
    count, weights = len(numbers), weights[rows]
    if not count:
        return np.full(len(labels), np.nan)
    if count < 2:
        raise ValueError(f"silhouettes need at least 2 clusters that have rows, not {count}")
    if dataset.has_spreads and _ROWS_PER_CENTRE * count <= len(rows):
        means = _by_centres(dataset.take(rows), groups, count, weights, pool)
    else:
        means = mean_distances(
            dataset.among(rows).pairs(), Grouping.of(groups, count, weights), pool
        )
    result = np.full(len(labels), np.nan)
    sizes = group_totals(groups, weights)
    result[rows] = widths(*means, sizes[groups], weights)
    return result
