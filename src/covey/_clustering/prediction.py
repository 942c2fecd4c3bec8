"""The ways of placing new points. Each is a dataclass that is `saved_as` a tag."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from covey._clustering.clustered import Observations
from covey._core.arguments import require
from covey._core.arrays import (
    Floats,
    Indices,
    Table,
    index_full,
    index_range,
    renumbered,
    sorted_groups,
)
from covey._core.saving import saved_as
from covey._core.team import Team
from covey._inputs.points import PointSet
from covey._inputs.weights import as_weights
from covey._metrics.metric import as_metric
from covey._neighbors.finder import Finder
from covey._neighbors.scan import ScanFinder
from covey._pairs.group_pairs import GroupPairs
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.views import OffsetPairs
from covey._spaces.kinds import check_together, measure_for
from covey._spaces.measure import Measure
from covey._spaces.space import Centres, Space

STANDARD_METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
CENTRE_METHODS = ("centroid", "median", "ward")
HALVING_METHODS = ("weighted", "median")
_MEAN_METHODS = ("average", "weighted")


class Placed(NamedTuple):
    """Each new point's cluster, or -1, and the distance that chose it."""

    labels: Indices
    distances: Floats

    @classmethod
    def nowhere(cls, count: int) -> "Placed":
        return cls(index_full(count, fill=-1), np.full(count, np.inf))

    @classmethod
    def of_lists(cls, labels: Indices, distances: Floats) -> "Placed":
        return cls(labels[:, 0], distances[:, 0])

    @classmethod
    def by(cls, finder: Finder) -> "Placed":
        return cls.of_lists(*finder.nearest(1))

    def renamed(self, numbers: Indices) -> "Placed":
        return self._replace(labels=renumbered(self.labels, numbers))


class Predictor(ABC):
    @abstractmethod
    def place(self, X: Table, team: Team, measures: bool) -> Placed:
        """Unless it `measures`, it may leave out distances that would cost more."""

    def __call__(self, X: Table, team: Team) -> Indices:
        return self.place(X, team, measures=False).labels

    @property
    def least_distance(self) -> float:
        return 0.0

    @property
    def cluster_means(self) -> PointSet | None:
        """In the user's own columns, if they are what it keeps."""
        return None

    def without_points(self, team: Team) -> "Predictor":
        """One that places points alike, and keeps at most a point for each cluster."""
        return self


def _refuse_to_drop(reason: str) -> NoReturn:
    raise ValueError(
        f"points=False keeps only the centres that predict needs, but {reason}; use points=True"
    )


@saved_as("unpredictable")
@dataclass
class Unpredictable(Predictor):
    """The predictor of a result that cannot place new points."""

    reason: str

    def place(self, X: Table, team: Team, measures: bool) -> Placed:
        raise ValueError(f"cannot predict: {self.reason}")

    def without_points(self, team: Team) -> Predictor:
        _refuse_to_drop(f"this result cannot predict: {self.reason}")


def _by_centres(centres: Centres | None, method: str, team: Team, measures: bool) -> Placed:
    if centres is None:
        raise ValueError(f"cannot predict: {method} linkage needs rows with no gaps")
    sizes, space = centres
    if method != "ward":
        return Placed.by(space.finder(team))
    labels = np.ascontiguousarray(space.nearest_by_ward(sizes, team))
    if not measures:
        return Placed(labels, np.empty(0))
    gaps = space.pairs().at(index_range(len(labels)), np.maximum(labels, 0), team)
    with np.errstate(over="ignore"):
        return Placed(labels, gaps * np.sqrt(2 * sizes / (sizes + 1))[labels])


@saved_as("centre_predictor")
@dataclass
class CentrePredictor(Predictor):
    """A `LinkagePredictor` that has only its clusters' centres, in the measure's coordinates."""

    measure: Measure
    method: str
    # By cluster that has rows.
    numbers: Indices
    centres: PointSet
    sizes: Floats
    # For the mean distance to a cluster, which is that to its centre plus this.
    spreads: Floats | None

    def _check(self) -> None:
        check_together(self.measure, None)
        shapes = {a.shape for a in (self.numbers, self.sizes, self.spreads) if a is not None}
        require(shapes == {(len(self.centres),)}, "the centres do not match their clusters")
        require(np.all((self.sizes > 0) & (self.sizes < np.inf)), "a centre has no weight")
        is_known = self.measure.is_euclidean if self.spreads is None else self.measure.square_gain
        require(is_known and not self.centres.has_gaps, "the centres do not suit the metric")

    @property
    def cluster_means(self) -> PointSet | None:
        is_whole = np.array_equal(self.numbers, index_range(len(self.numbers)))
        are_means = self.measure.keeps_coordinates and self.method not in HALVING_METHODS
        return self.centres if is_whole and are_means else None

    def place(self, X: Table, team: Team, measures: bool) -> Placed:
        queries = self.measure.admit(X)
        if not (len(queries) and len(self.centres)):
            return Placed.nowhere(len(queries))
        if queries.has_gaps:
            raise ValueError("cannot predict: a result with only centres needs rows with no gaps")
        queries = self.measure.coordinates(queries, team)
        require(queries.layout.count == self.centres.layout.count, "the centres are damaged")
        metric = as_metric("euclidean" if self.spreads is None else "sqeuclidean")
        space = measure_for(metric, self.centres).space(self.centres, team, queries)
        if self.spreads is None:
            found = _by_centres(Centres(self.sizes, space), self.method, team, measures)
            return found.renamed(self.numbers)
        gain = self.measure.square_gain
        found = Placed.by(ScanFinder(OffsetPairs(space.pairs(), self.spreads / gain), team))
        return Placed(found.labels, gain * found.distances).renamed(self.numbers)


class _Members(NamedTuple):
    """The rows that are in a cluster, sorted by it. Clusters are numbered with no gap."""

    rows: Indices
    labels: Indices
    weights: Floats
    # By cluster, its label in the result.
    numbers: Indices


@saved_as("linkage_predictor")
@dataclass
class LinkagePredictor(Predictor):
    """Sends a point to the cluster that it would be closest to as a cluster of its own."""

    observations: Observations
    method: str
    labels: Indices
    weights: Floats | None
    # For the halving methods alone, the merges above each row.
    depths: Indices | None = None

    def _check(self) -> None:
        n = len(self.observations.points)
        as_weights(self.weights, n, None)
        require(self.depths is None or self.depths.shape == (n,), "the depths are not the rows'")
        require(self.method in STANDARD_METHODS, f"the method {self.method!r} is unknown")
        if self.method in CENTRE_METHODS:
            self.measure.require_euclidean(self.method)

    @property
    def measure(self) -> Measure:
        return self.observations.measure

    def _members(self) -> _Members:
        # The labels are the result's public ones, which may have been edited in place.
        if self.labels.shape != (len(self.observations.points),):
            raise ValueError(f"labels must keep one value a row, not shape {self.labels.shape}")
        rows, labels, numbers = sorted_groups(self.labels)
        if self.depths is None:
            weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        else:  # each merge halves the say of what is below it
            depths = self.depths[rows]
            top = np.minimum.reduceat(depths, labels.searchsorted(index_range(len(numbers))))
            weights = 0.5 ** np.minimum(depths - top[labels], 500)
        return _Members(rows, labels, weights, numbers)

    def place(self, X: Table, team: Team, measures: bool) -> Placed:
        queries, members = self.measure.admit(X), self._members()
        if not (len(members.rows) and len(queries)):
            return Placed.nowhere(len(queries))
        space = self.observations.space(team, queries).take(members.rows)
        return self._closest(space, members, team, measures).renamed(members.numbers)

    def _closest(self, space: Space, members: _Members, team: Team, measures: bool) -> Placed:
        groups = members.labels, len(members.numbers), members.weights
        if self.method == "single":
            return Placed.by(space.finder(team)).renamed(members.labels)
        if self.method in CENTRE_METHODS:
            return _by_centres(space.centres(*groups), self.method, team, measures)
        reduction = Reduction.GREATEST if self.method == "complete" else Reduction.MEAN
        groupings = Grouping.singletons(space.shape[0]), Grouping.of(*groups)
        return Placed.by(ScanFinder(GroupPairs(space.pairs(), *groupings, reduction, team), team))

    def without_points(self, team: Team) -> Predictor:
        points, measure, method = self.observations.points, self.measure, self.method
        if not (method in CENTRE_METHODS or (method in _MEAN_METHODS and measure.square_gain)):
            _refuse_to_drop(
                f"{method} linkage under {measure.metric.name} has no centres, and measures a new "
                "point against every row"
            )
        if points.has_gaps:
            _refuse_to_drop("rows with gaps have no centres")
        members, n = self._members(), len(points)
        count, labels, weights = len(members.numbers), index_full(n, fill=-1), np.ones(n)
        labels[members.rows], weights[members.rows] = members.labels, members.weights
        centres = measure.coordinates(points, team).means(labels, count, weights)
        groups, spreads = (members.labels, count, members.weights), None
        if method in _MEAN_METHODS:
            space = self.observations.space(team).take(members.rows)
            spreads = space.spread_centres(*groups, team).spreads if count else np.empty(0)
        sizes = np.bincount(members.labels, members.weights, count).astype(np.float64)
        return CentrePredictor(measure, method, members.numbers, centres, sizes, spreads)
