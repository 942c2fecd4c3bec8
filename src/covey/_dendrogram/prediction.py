"""What a tree remembers of its input, and the predictions that this allows."""

from dataclasses import dataclass

import numpy as np

from covey._core.arrays import Floats, Indices, Table, index_full
from covey._core.saving import saved_as
from covey._core.team import Team
from covey._dendrogram.shape import Shape
from covey._inputs.points import Points
from covey._neighbors.scan import ScanFinder
from covey._pairs.group_pairs import GroupPairs
from covey._pairs.grouping import Grouping, Reduction
from covey._spaces.kinds import space_of_squares
from covey._spaces.measure import Measure
from covey._spaces.space import Space

STANDARD_METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
CENTRE_METHODS = ("centroid", "median", "ward")
HALVING_METHODS = ("weighted", "median")


@saved_as("observations")
@dataclass
class Observations:
    """Points that nobody else holds, with their metric."""

    points: Points
    measure: Measure

    def space(self, team: Team, queries: Points | None = None) -> Space:
        return self.measure.space(self.points, team, queries)

    def space_of_squares(self, team: Team) -> Space | None:
        return space_of_squares(self.measure, self.points, team)


@saved_as("linkage_predictor")
@dataclass
class LinkagePredictor:
    """Sends a point to the cluster that it would be closest to as a cluster of its own."""

    observations: Observations
    method: str
    labels: Indices
    weights: Floats | None
    # For the halving methods alone.
    shape: Shape | None

    @property
    def measure(self) -> Measure:
        return self.observations.measure

    def _weights(self, rows: Indices, labels: Indices, count: int) -> Floats:
        if self.shape is None:
            return np.ones(len(rows)) if self.weights is None else self.weights[rows]
        # Each merge halves the say of what is below it.
        depths, top = self.shape.depths[rows], index_full(count, fill=self.shape.n)
        np.minimum.at(top, labels, depths)
        return np.asarray(0.5 ** np.minimum(depths - top[labels], 500))

    def __call__(self, X: Table, team: Team) -> Indices:
        queries = self.measure.admit(X)
        # The labels are the result's public ones, which may have been edited in place.
        if self.labels.shape != (len(self.observations.points),):
            raise ValueError(f"labels must keep one value a row, not shape {self.labels.shape}")
        rows = np.flatnonzero(self.labels >= 0)
        if not (len(rows) and len(queries)):
            return index_full(len(queries), fill=-1)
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
            return np.append(labels, -1)[space.finder(team).nearest(1)[0][:, 0]]
        if self.method in CENTRE_METHODS:
            centres = space.centres(labels, count, weights)
            if centres is None:
                raise ValueError(f"cannot predict: {self.method} linkage needs rows with no gaps")
            if self.method == "ward":
                return centres.space.nearest_by_ward(centres.sizes, team)
            finder = centres.space.finder(team)
        else:
            reduction = Reduction.GREATEST if self.method == "complete" else Reduction.MEAN
            groupings = Grouping.singletons(space.shape[0]), Grouping.of(labels, count, weights)
            finder = ScanFinder(GroupPairs(space.pairs(), *groupings, reduction, team), team)
        return finder.nearest(1)[0][:, 0]
