"""The PAM stage of the dynamic hybrid cut: unassigned points join a cluster that is near."""

from dataclasses import dataclass

import numpy as np

from covey._distance.group_table import group_table
from covey._distance.grouping import Grouping
from covey._distance.pairwise import PairwiseDistances, SubsetDistances, within_sums
from covey._tree.shape import Shape
from covey._utils.arrays import (
    Floats,
    Indices,
    group_rows,
    index_full,
    index_range,
    least_in_groups,
)
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

_CELLS_PER_BLOCK = 1 << 20
_UNITS_PER_BLOCK = 512


@saved_as("pam_options")
@dataclass(frozen=True)
class PamOptions:
    respects_dendro: bool
    respects_small_clusters: bool
    uses_medoids: bool
    max_distance: float | None


def _medoids(pairs: PairwiseDistances, labels: Indices, count: int, pool: ThreadPool) -> Indices:
    sums = within_sums(pairs, labels, count, np.ones(len(labels)), pool)
    return least_in_groups(sums, labels, count)


def _only(rows: Indices, n: int) -> Indices:
    """Labels that put each of these rows in a group of its own, and leave out the rest."""
    labels = index_full(n, fill=-1)
    labels[rows] = index_range(len(rows))
    return labels


def _reach(
    pairs: PairwiseDistances, labels: Indices, medoids: Indices | None, pool: ThreadPool
) -> Floats:
    rows, count = np.flatnonzero(labels >= 0), int(labels.max()) + 1
    if medoids is None:
        sums = within_sums(pairs, labels, count, np.ones(len(labels)), pool)[rows]
        spread = sums / np.maximum(np.bincount(labels[rows]) - 1, 1)[labels[rows]]
    else:
        spread = pairs.at(medoids[labels[rows]], rows, pool)
    reach = np.zeros(count)
    np.maximum.at(reach, labels[rows], spread)
    return reach


def _units(waiting: Indices, small_branches: Indices, shape: Shape, grouped: bool) -> Indices:
    """Each waiting row's unit, numbered along the leaves; -1 for the other rows."""
    keys = shape.starts[waiting]
    if grouped:
        branches = small_branches[waiting]
        # Even keys for single points, and odd ones for branches, by the place of their first pair.
        keys = np.where(branches >= 0, 2 * shape.starts[shape.n + branches] + 1, 2 * keys)
    units = index_full(shape.n, fill=-1)
    units[waiting] = np.unique(keys, return_inverse=True)[1]
    return units


def assign_strays(
    shape: Shape,
    pairs: PairwiseDistances,
    labels: Indices,
    hosts: Indices,
    small_branches: Indices,
    options: PamOptions,
    cut_height: float,
    pool: ThreadPool,
) -> Indices:
    """Units (single points, or branches that were only too small) are placed whole, in one pass."""
    n, count = shape.n, int(labels.max()) + 1
    waiting = np.flatnonzero((labels < 0) & ((hosts >= 0) | (not options.respects_dendro)))
    if not len(waiting):
        return labels
    units = _units(waiting, small_branches, shape, options.respects_small_clusters)
    n_units = int(units.max()) + 1
    medoids = _medoids(pairs, labels, count, pool) if options.uses_medoids else None
    reach = _reach(pairs, labels, medoids, pool)
    reach = np.maximum(reach, cut_height if options.max_distance is None else options.max_distance)
    sources = units if medoids is None else _only(_medoids(pairs, units, n_units, pool), n)
    targets = labels if medoids is None else _only(medoids, n)
    members, starts = group_rows(sources, n_units)
    columns, column_starts = group_rows(targets, count)

    # A unit may join the clusters that lie among its host's leaves.
    places = shape.starts[columns[column_starts[:-1]]]
    scopes = np.full(n_units, 2 * n - 2)
    if options.respects_dendro:
        scopes = n + hosts[members[starts[:-1]]]
    lows, highs = shape.starts[scopes], shape.starts[scopes] + shape.counts[scopes]

    choices = index_full(n_units + 1, fill=-1)
    step = max(1, min(_UNITS_PER_BLOCK, _CELLS_PER_BLOCK // count))
    for first in range(0, n_units, step):
        block = slice(first, min(first + step, n_units))
        is_eligible = (lows[block, None] <= places) & (places < highs[block, None])
        rows = members[starts[block.start] : starts[block.stop]]
        wanted = columns[is_eligible.any(axis=0)[targets[columns]]]
        if not len(wanted):
            continue
        askers = Grouping.of(sources[rows] - first, len(is_eligible))
        clusters = Grouping.of(targets[wanted], count)
        means = group_table(SubsetDistances(pairs, rows, wanted), askers, clusters, pool)
        distances = np.where(is_eligible, means, np.inf)
        nearest = distances.argmin(axis=1)
        choices[block] = np.where(distances.min(axis=1) < reach[nearest], nearest, -1)
    return np.where(labels >= 0, labels, choices[units])
