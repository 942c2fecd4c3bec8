"""Ruling out the far sides of components that lie far apart.

From afar all of a group's points are about equally near, so no bound on a single pair tells them
apart. But two points are at least as far apart as their projections on any axis, and on the axis
between two far components that bound is nearly the distance.
"""

import numpy as np

from covey._data.dataset import Dataset, coordinates_of
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats, Indices, Mask, index_range, least_in_groups
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, as_vectors, group_moments

# A point is projected on the axis to each other group, so those must be few.
_MAX_GROUPS, _BYTES_PER_PROJECTION = 64, 32
# Far above the rounding of a projection, as a share of the lengths that go into it.
_ROUNDING = 1e-9


@np.errstate(all="ignore")
def projection_bounds(points: Rows, labels: Indices, count: int) -> Floats:
    """For each point and other group, a bound under their distance in the coordinates."""
    means = group_moments(points, labels, count, np.ones(len(labels)))[1]
    origin = means[0].copy()
    means -= origin
    products, longest, at = np.empty((len(labels), count)), 0.0, 0
    for block in as_vectors(points).blocks():
        block -= origin
        np.matmul(block, means.T, out=products[at : at + len(block)])
        longest, at = max(longest, np.einsum("ij,ij->i", block, block).max()), at + len(block)
    # Along the axis from a point's own mean to each other, times the length of that axis.
    products -= products[index_range(len(labels)), labels][:, None]
    fronts = np.array([products[labels == own].max(axis=0) for own in range(count)])
    lengths = np.array([np.linalg.norm(means - mean, axis=1) for mean in means])
    products += fronts.T[labels] + (_ROUNDING * longest + 1e-290)
    bounds = -products / (lengths[labels] * (1 + _ROUNDING) + _ROUNDING * longest**0.5)
    bounds[~np.isfinite(bounds)] = 0
    bounds[index_range(len(labels)), labels] = np.inf
    return np.asarray(bounds)


def distances_under(bounds: Floats, formula: Formula) -> Floats:
    """Those of points that are so far apart in the coordinates, for a term that `has_products`."""
    gaps = bounds.clip(0, 1e150)
    return formula.finish(gaps**2 if formula.term.power else 2 * np.arcsin(np.minimum(gaps / 2, 1)))


def can_project(dataset: Dataset, count: int, budget: Budget) -> bool:
    """On the axes between this many groups."""
    coordinates, n = dataset.coordinates(), dataset.shape[1]
    if coordinates is None or coordinates.formula.term.is_folded:
        return False
    fits = count <= _MAX_GROUPS and budget.fits(_BYTES_PER_PROJECTION * count * n)
    return fits and coordinates.formula.term.has_products


def may_be_nearest(
    dataset: Dataset,
    pairs: PairwiseDistances,
    pieces: Indices,
    labels: Indices,
    best: Floats,
    pool: ThreadPool,
) -> Mask:
    """Whether each point may be an end of its component's shortest edge, up to its `best`.

    The `pairs` are the edges, which may be longer than its distances. `labels` are the components,
    and `pieces` some compact parts of those.
    """
    coordinates = coordinates_of(dataset)
    firsts = np.unique(pieces, return_index=True)[1]
    bounds = projection_bounds(coordinates.points, pieces, len(firsts))
    bounds[labels[:, None] == labels[firsts]] = np.inf
    targets, least = bounds.argmin(axis=1), bounds.min(axis=1)
    # The edge between the two foremost points bounds a component's shortest.
    ends = least_in_groups(least, labels, len(best))
    facing = np.where(pieces[:, None] == targets[ends], bounds[:, pieces[ends]], np.inf).argmin(0)
    shortest = np.minimum(best, pairs.at(ends, facing, pool))
    return np.asarray(distances_under(least, coordinates.formula) <= shortest[labels])
