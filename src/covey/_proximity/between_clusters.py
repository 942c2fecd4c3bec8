"""Distances between two clusters."""

from dataclasses import replace

import numpy as np

from covey._data.dataset import Dataset
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import fit_to_both
from covey._data.moments import dataset_of
from covey._distance.group_table import group_table
from covey._distance.grouping import Grouping, Reduction
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._distance.pairwise import fill
from covey._inputs.points import PointSet
from covey._neighbors.registry import index_of
from covey._utils.arguments import as_choice
from covey._utils.arrays import Table, index_range, index_zeros
from covey._utils.origin import exact_origin
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import ShiftedVectors

_METHODS = ("mean", "nearest", "farthest", "average", "statistical")
_ROWS_PER_GROUP = 32


def _over_pairs(dataset: Dataset, reduction: Reduction, pool: ThreadPool) -> float:
    """A's rows go in small groups, which the threads share; B is one group."""
    r, s = dataset.shape
    labels = np.arange(r, dtype=np.intp) // _ROWS_PER_GROUP
    parts = Grouping(labels, int(labels[-1]) + 1, np.full(r, 1 / r))
    values = group_table(dataset.pairs(), parts, Grouping.of(index_zeros(s), 1), pool, reduction)
    return float(values.sum() if reduction == Reduction.MEAN else values.max())


def _centroid(measure: FittedMetric, points: PointSet) -> PointSet:
    if not points.has_means:
        kind = "objects" if measure.reads_objects else "categories"
        raise ValueError(f"{kind} have no centroid; use 'nearest', 'farthest' or 'average'")
    means = measure.means(points, index_zeros(len(points)), 1, np.ones(len(points)))
    return replace(means, argument=f"{points.argument}'s centroid")


def _between_centroids(measure: FittedMetric, a: PointSet, b: PointSet, pool: ThreadPool) -> float:
    """Under a Euclidean metric they are taken after its transform, as in centroid linkage."""
    if not measure.is_euclidean or a.has_gaps or b.has_gaps:
        dataset = measure.dataset(_centroid(measure, b), pool, _centroid(measure, a))
        return float(fill(dataset.pairs(), np.empty((1, 1)), pool)[0, 0])
    measure.dataset(b, pool, a)  # so that an error names a row in its own table
    dataset = measure.dataset(a.followed_by(b), pool)
    if (coordinates := dataset.coordinates()) is not None:  # means round at the size of an offset
        rows = coordinates.points
        shifted = ShiftedVectors(rows, exact_origin(rows), np.ones(rows.shape[1]))
        dataset = dataset_of(shifted, None, coordinates.formula)
    labels = np.repeat(index_range(2), [len(a), len(b)])
    centres = dataset.centres(labels, 2, np.ones(len(labels)))
    assert centres is not None
    return float(fill(centres.dataset.pairs(), np.empty(1), pool)[0])


def cluster_distance(
    A: Table,
    B: Table,
    method: str,
    *,
    metric: MetricLike = "euclidean",
    n_jobs: int | None = None,
    progress: bool = False,
) -> float:
    """The distance between two sets of points, with no matrix of their pairs.

    Parameters
    ----------
    A, B
        Tables of r and s points. Estimated parameters of the metric come from both.
    method
        "nearest", "farthest" or "average" over the pairs; "mean", between the centroids; or
        "statistical", r s / (r + s) times the squared distance of the centroids, which is Ward's
        increase in the sum of squares.

    Examples
    --------
    >>> covey.cluster_distance([[0], [2]], [[5], [9]], "nearest")
    3.0
    """
    as_choice(method, "method", _METHODS)
    a, b, measure = fit_to_both(A, B, as_metric(metric), "AB")
    with ThreadPool(n_jobs, progress) as pool:
        if method == "mean":
            return _between_centroids(measure, a, b, pool)
        if method == "statistical":
            distance = _between_centroids(measure, a, b, pool)
            square = distance if measure.is_square else distance * distance
            return len(a) * len(b) / (len(a) + len(b)) * square
        dataset = measure.dataset(b, pool, a)
        if method == "nearest":
            return float(index_of(dataset, pool).lists(1)[1].min())
        return _over_pairs(
            dataset, Reduction.MEAN if method == "average" else Reduction.GREATEST, pool
        )
