"""Distances between two clusters."""

from dataclasses import replace

import numpy as np

from covey._core.arguments import as_choice
from covey._core.arrays import Floats, Table, indices
from covey._core.points import Points
from covey._core.team import Team
from covey._proximity.fill import fill
from covey._proximity.group_pairs import GroupPairs
from covey._proximity.grouping import Grouping, Reduction
from covey._proximity.measure import Measure, fit_to_both
from covey._proximity.metric import MetricLike, as_metric
from covey._proximity.search import nearest
from covey._proximity.space import Space
from covey._proximity.whitening import exact_origin

_METHODS = ("mean", "nearest", "farthest", "average", "statistical")
_ROWS_A_GROUP = 32


def _over_pairs(space: Space, reduction: Reduction, team: Team) -> float:
    """A's rows go in small groups, which the threads share; B is one group."""
    r, s = space.shape
    labels = np.arange(r, dtype=np.intp) // _ROWS_A_GROUP
    parts = Grouping(labels, int(labels[-1]) + 1, np.full(r, 1 / r))
    pairs = GroupPairs(space.pairs(), parts, Grouping.of(indices(s), 1), reduction, team)
    values = fill(pairs, np.empty((parts.n_groups, 1)), team)
    return float(values.sum() if reduction == Reduction.MEAN else values.max())


def _centroid(rows: Floats) -> Floats:
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    origin = exact_origin(rows)  # so that a constant column keeps its value to the last bit
    means = origin + np.nansum((rows - origin) / np.maximum(counts, 1), axis=0)
    return np.where(counts > 0, means, np.nan)[None]


def _between_centroids(measure: Measure, a: Points, b: Points, team: Team) -> float:
    if measure.formula.root and not (a.has_gaps or b.has_gaps):
        # Where the metric is Euclidean, as centroid linkage has it.
        space = measure.space(b, team, a)
        assert space.queries is not None
        origin = exact_origin(np.concatenate([space.queries, space.points]))
        means = _centroid(space.queries - origin), _centroid(space.points - origin)
        space = replace(space, queries=means[0], points=means[1])
    else:
        a, b = (
            replace(p, values=_centroid(p.values), names=None, argument=f"{p.argument}'s centroid")
            for p in (a, b)
        )
        space = measure.space(b, team, a)
    return float(fill(space.pairs(), np.empty((1, 1)), team)[0, 0])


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
    A, B : tables of r and s points. Estimated parameters of the metric come from both.
    method : "nearest", "farthest" or "average" over the pairs; "mean", between the centroids; or
        "statistical", r s / (r + s) times the squared distance of the centroids, which is Ward's
        increase in the sum of squares.

    Examples
    --------
    >>> covey.cluster_distance([[0], [2]], [[5], [9]], "nearest")
    3.0
    """
    as_choice(method, "method", _METHODS)
    a, b, measure = fit_to_both(A, B, as_metric(metric), "AB")
    with Team(n_jobs, progress) as team:
        if method == "mean":
            return _between_centroids(measure, a, b, team)
        if method == "statistical":
            distance = _between_centroids(measure, a, b, team)
            square = distance if measure.metric.name == "sqeuclidean" else distance * distance
            return len(a) * len(b) / (len(a) + len(b)) * square
        space = measure.space(b, team, a)
        if method == "nearest":
            return float(nearest(space, 1, team)[1].min())
        return _over_pairs(
            space, Reduction.MEAN if method == "average" else Reduction.GREATEST, team
        )
