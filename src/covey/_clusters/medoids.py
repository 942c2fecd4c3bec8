"""The rows that stand for a cluster best: those with the least summed distance to it."""

import numpy as np

from covey._clusters.clustered import Measured
from covey._distance.grouping import Grouping
from covey._distance.pairwise import within_sums
from covey._utils.arrays import Indices, group_rows, renumbered


def ranked_rows(measured: Measured) -> tuple[Indices, Indices]:
    """As `group_rows`, but with each cluster's best rows first, and the first of equals."""
    dataset, labels, count, weights, pool = measured
    shares = Grouping.of(labels, count, weights).shares
    means = within_sums(dataset.pairs(), labels, count, shares, pool)
    rows, starts = group_rows(labels, count)
    rows = rows[np.lexsort((means[rows], labels[rows]))]
    groups, means = labels[rows], means[rows]
    # Equal sums of m terms can differ by this much, as their terms come in different orders.
    rounding = np.diff(starts)[groups] * np.finfo(np.float64).eps
    is_step = (groups[1:] != groups[:-1]) | (means[1:] * (1 - rounding[1:]) > means[:-1])
    return rows[np.lexsort((rows, np.cumsum(np.append(0, is_step))[: len(rows)]))], starts


def best_rows(measured: Measured, count: int) -> list[Indices]:
    """Up to so many of each cluster."""
    rows, starts = ranked_rows(measured)
    return [part[:count].copy() for part in np.split(rows, starts[1:])[:-1]]


def medoids(measured: Measured) -> Indices:
    rows, starts = ranked_rows(measured)
    return renumbered(np.where(np.diff(starts) > 0, starts[:-1], -1), rows)
