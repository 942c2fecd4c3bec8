"""What a tree remembers of its input, and the predictions that this allows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from covey._core.arrays import Floats, Indices, Table, indices
from covey._core.points import Points
from covey._core.team import Team
from covey._dendrogram.shape import Shape
from covey._proximity.group_pairs import GroupPairs
from covey._proximity.grouping import Grouping, Reduction
from covey._proximity.measure import Measure
from covey._proximity.metric import Metric
from covey._proximity.moments import group_moments
from covey._proximity.search import nearest, nearest_by_ward
from covey._proximity.selection import scan_nearest
from covey._proximity.space import Space

STANDARD_METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
CENTRE_METHODS = ("centroid", "median", "ward")


class Observations:
    """A copy of the points, with their metric."""

    def __init__(self, points: Points, metric: Metric, measure: Measure | None = None) -> None:
        self.points = points.copy()
        self.metric = metric
        if measure is not None:
            self.measure = measure

    @cached_property
    def measure(self) -> Measure:
        return Measure(self.metric, self.points)

    def space(self, team: Team, queries: Points | None = None) -> Space:
        return self.measure.space(self.points, team, queries)

    def coordinates(self, team: Team) -> Floats | None:
        """Where to take sums of squares: after the metric's transform, if that is Euclidean."""
        if self.points.has_gaps:
            return None
        return self.space(team).points if self.measure.formula.root else self.points.values


class LinkagePredictor:
    """Sends a point to the cluster that it would be closest to as a cluster of its own."""

    def __init__(
        self,
        observations: Observations,
        method: str,
        labels: Indices,
        weights: Floats | None,
        shape: Shape,
    ) -> None:
        self.observations = observations
        self.method = method
        self.labels = labels
        self.weights = weights
        self.shape = shape if method in ("weighted", "median") else None

    def _weights(self, rows: Indices, labels: Indices, count: int) -> Floats:
        if self.shape is None:
            return np.ones(len(rows)) if self.weights is None else self.weights[rows]
        # Each merge halves the say of what is below it.
        depths, top = self.shape.depths[rows], indices(count, fill=self.shape.n)
        np.minimum.at(top, labels, depths)
        return np.asarray(0.5 ** np.minimum(depths - top[labels], 500))

    def __call__(self, X: Table, team: Team) -> Indices:
        queries = self.observations.measure.admit(X)
        # The labels are the result's public ones, which may have been edited in place.
        if self.labels.shape != (len(self.observations.points),):
            raise ValueError(f"labels must keep one value a row, not shape {self.labels.shape}")
        rows = np.flatnonzero(self.labels >= 0)
        if not (len(rows) and len(queries)):
            return indices(len(queries), fill=-1)
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        ascending = self.labels[rows]
        is_first = np.diff(ascending, prepend=-1) > 0
        in_use, labels = ascending[is_first], np.cumsum(is_first) - 1
        space = self.observations.space(team, queries).take(rows)
        return np.append(in_use, -1)[self._closest(space, rows, labels, team)]

    def _closest(self, space: Space, rows: Indices, labels: Indices, team: Team) -> Indices:
        count = int(labels[-1]) + 1
        weights = self._weights(rows, labels, count)
        if self.method == "single":
            return np.append(labels, -1)[nearest(space, 1, team)[0][:, 0]]
        if self.method in CENTRE_METHODS:
            if not space.is_plain:
                raise ValueError(f"cannot predict: {self.method} linkage needs rows with no gaps")
            sizes, means, _ = group_moments(space.points, labels, count, weights)
            centres = replace(space, points=means)
            if self.method == "ward":
                return nearest_by_ward(centres, sizes, team)
            return nearest(centres, 1, team)[0][:, 0]
        reduction = Reduction.GREATEST if self.method == "complete" else Reduction.MEAN
        groupings = Grouping.singletons(space.shape[0]), Grouping.of(labels, count, weights)
        pairs = GroupPairs(space.pairs(), *groupings, reduction, team)
        return scan_nearest(pairs, 1, team, skip_diagonal=False)[0][:, 0]
