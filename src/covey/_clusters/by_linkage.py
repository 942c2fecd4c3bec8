"""Placing a new point by the height at which it would join each cluster."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._clusters.clustered import Observations
from covey._clusters.prediction import Placed, Predictor, refuse_to_drop
from covey._data.dataset import Dataset, GroupMeans
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together, fitted_metric_for
from covey._distance.group_table import group_table
from covey._distance.grouping import Grouping, Reduction
from covey._distance.metrics.metric import as_metric
from covey._distance.pairwise import OffsetDistances, rectangle, within_sums
from covey._distance.scans import GroupDistances
from covey._inputs.points import PointSet
from covey._inputs.weights import as_weights
from covey._utils.arguments import require
from covey._utils.arrays import (
    Floats,
    Indices,
    Table,
    group_rows,
    group_totals,
    index_full,
    index_range,
    index_zeros,
    sorted_groups,
)
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

STANDARD_METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")
CENTRE_METHODS = ("centroid", "median", "ward")
HALVING_METHODS = ("weighted", "median")
_MEAN_METHODS = ("average", "weighted")
_REDUCTIONS = {"complete": Reduction.GREATEST} | dict.fromkeys(_MEAN_METHODS, Reduction.MEAN)


def _joining_heights(centres: GroupMeans, labels: Indices, method: str, pool: ThreadPool) -> Floats:
    sizes, dataset = centres
    gaps = dataset.pairs().at(index_range(len(labels)), np.maximum(labels, 0), pool)
    with np.errstate(over="ignore"):
        return gaps * np.sqrt(2 * sizes / (sizes + 1))[labels] if method == "ward" else gaps


def _by_centres(centres: GroupMeans, method: str, pool: ThreadPool, measures: bool) -> Placed:
    if method != "ward":
        return Placed.by(centres.dataset, pool)
    labels = np.ascontiguousarray(
        Placed.by(centres.dataset.as_centres(0.5 / centres.sizes, None), pool).labels
    )
    return Placed(
        labels, _joining_heights(centres, labels, method, pool) if measures else np.empty(0)
    )


@saved_as("centre_predictor")
@dataclass
class CentrePredictor(Predictor):
    """A `LinkagePredictor` that has only its clusters' centres, in the measure's coordinates."""

    measure: FittedMetric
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

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries = self.measure.admit(X)
        if not (len(queries) and len(self.centres)):
            return Placed.nowhere(len(queries))
        if queries.has_gaps:
            raise ValueError("cannot predict: a result with only centres needs rows with no gaps")
        queries = self.measure.coordinates(queries, pool)
        require(queries.layout.count == self.centres.layout.count, "the centres are damaged")
        metric = as_metric("euclidean" if self.spreads is None else "sqeuclidean")
        dataset = fitted_metric_for(metric, self.centres).dataset(self.centres, pool, queries)
        if self.spreads is None:
            found = _by_centres(GroupMeans(self.sizes, dataset), self.method, pool, measures)
            return found.renamed(self.numbers)
        gain = self.measure.square_gain
        found = Placed.by_pairs(OffsetDistances(dataset.pairs(), self.spreads / gain), pool)
        return Placed(found.labels, gain * found.distances).renamed(self.numbers)


def require_one_label_per_row(labels: Indices, n: int) -> None:
    """They are the result's public ones, which may have been edited in place."""
    if labels.shape != (n,):
        raise ValueError(f"labels must keep one value a row, not shape {labels.shape}")


class _Members(NamedTuple):
    """The rows that are in a cluster, sorted by it. Clusters are numbered with no gap."""

    rows: Indices
    labels: Indices
    weights: Floats
    # By cluster, its label in the result.
    numbers: Indices

    @property
    def groups(self) -> tuple[Indices, int, Floats]:
        return self.labels, len(self.numbers), self.weights


def _centres_of(dataset: Dataset, members: _Members, method: str) -> GroupMeans:
    if (centres := dataset.centres(*members.groups)) is None:
        raise ValueError(f"cannot predict: the heights of {method} linkage need rows with no gaps")
    return centres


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
            self.measure.require_euclidean(self.method, self.observations.points)

    @property
    def measure(self) -> FittedMetric:
        return self.observations.measure

    @property
    def _has_unseen_centres(self) -> bool:
        """Under gower, whose distances are their squares."""
        return self.method in CENTRE_METHODS and not self.measure.is_euclidean

    def _members(self, clusters: Indices | None = None) -> _Members:
        """Of these clusters, or of all."""
        require_one_label_per_row(labels := self.labels, len(self.observations.points))
        rows, labels, numbers = sorted_groups(
            labels if clusters is None else np.where(np.isin(labels, clusters), labels, -1)
        )
        if self.depths is None:
            weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        else:  # each merge halves the say of what is below it
            depths = self.depths[rows]
            top = np.minimum.reduceat(depths, labels.searchsorted(index_range(len(numbers))))
            weights = 0.5 ** np.minimum(depths - top[labels], 500)
        return _Members(rows, labels, weights, numbers)

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries, members = self.measure.admit(X), self._members()
        if not (len(members.rows) and len(queries)):
            return Placed.nowhere(len(queries))
        dataset = self.observations.dataset(pool, queries).take(members.rows)
        return self._closest(dataset, members, pool, measures).renamed(members.numbers)

    def _heights_by_pairs(self, dataset: Dataset, members: _Members, pool: ThreadPool) -> Floats:
        """By query and cluster. The square to a centre is the mean square to its members, less
        half of that among them."""
        (labels, count, weights), clusters = members.groups, Grouping.of(*members.groups)
        among = self.observations.dataset(pool).take(members.rows).pairs()
        own = within_sums(among, labels, count, clusters.shares, pool)
        queries = Grouping.singletons(dataset.shape[0])
        squares = group_table(dataset.pairs(), queries, clusters, pool)
        squares -= group_totals(labels, clusters.shares * own) / 2
        sizes = group_totals(labels, weights)
        gains = 2 * sizes / (sizes + 1) if self.method == "ward" else 1
        return np.sqrt(np.maximum(squares, 0) * gains)

    def _closest(
        self, dataset: Dataset, members: _Members, pool: ThreadPool, measures: bool
    ) -> Placed:
        if self.method == "single":
            return Placed.by(dataset, pool).renamed(members.labels)
        if self._has_unseen_centres:
            heights = self._heights_by_pairs(dataset, members, pool)
            return Placed(heights.argmin(axis=1), heights.min(axis=1))
        if self.method in CENTRE_METHODS:
            return _by_centres(
                _centres_of(dataset, members, self.method), self.method, pool, measures
            )
        groupings = Grouping.singletons(dataset.shape[0]), Grouping.of(*members.groups)
        pairs = GroupDistances(dataset.pairs(), *groupings, _REDUCTIONS[self.method], pool)
        return Placed.by_pairs(pairs, pool)

    def heights(self, queries: PointSet, labels: Indices, pool: ThreadPool) -> Floats:
        """Those at which the queries would join the clusters with these labels; inf for -1."""
        members, heights = self._members(labels), np.full(len(queries), np.inf)
        rows = np.flatnonzero(labels >= 0)
        if not len(rows):
            return heights
        chosen = members.numbers.searchsorted(labels[rows])
        dataset = self.observations.dataset_from(queries.take(rows), pool).take(members.rows)
        if self._has_unseen_centres:
            heights[rows] = self._heights_by_pairs(dataset, members, pool)[
                np.arange(len(rows)), chosen
            ]
            return heights
        if self.method in CENTRE_METHODS:
            centres = _centres_of(dataset, members, self.method)
            heights[rows] = _joining_heights(centres, chosen, self.method, pool)
            return heights
        pairs, count = dataset.pairs(), len(members.numbers)
        (askers, starts), ends = group_rows(chosen, count), group_rows(members.labels, count)[1]
        for cluster in np.unique(chosen):
            own = askers[starts[cluster] : starts[cluster + 1]]
            theirs = np.arange(ends[cluster], ends[cluster + 1])
            one = Grouping.of(index_zeros(len(theirs)), 1, members.weights[theirs])
            block, each = rectangle(pairs, own, theirs), Grouping.singletons(len(own))
            heights[rows[own]] = group_table(block, each, one, pool, _REDUCTIONS[self.method])[:, 0]
        return heights

    def without_points(self, pool: ThreadPool) -> Predictor:
        points, measure, method = self.observations.points, self.measure, self.method
        has_means = method in _MEAN_METHODS and measure.square_gain
        if self._has_unseen_centres or not (method in CENTRE_METHODS or has_means):
            refuse_to_drop(
                f"{method} linkage under {measure.metric.name} has no centres, and measures a new "
                "point against every row"
            )
        if points.has_gaps:
            refuse_to_drop("rows with gaps have no centres")
        members, n = self._members(), len(points)
        count, labels, weights = len(members.numbers), index_full(n, fill=-1), np.ones(n)
        labels[members.rows], weights[members.rows] = members.labels, members.weights
        centres = measure.coordinates(points, pool).means(labels, count, weights)
        spreads = None
        if method in _MEAN_METHODS:
            dataset = self.observations.dataset(pool).take(members.rows)
            spreads = (
                dataset.spread_centres(*members.groups, pool).spreads if count else np.empty(0)
            )
        sizes = group_totals(members.labels, members.weights, count)
        return CentrePredictor(measure, method, members.numbers, centres, sizes, spreads)
