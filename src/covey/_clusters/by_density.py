"""Placing a new point by density: in a tree of mutual reachability, or beside a core row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np

from covey._clusters.by_linkage import require_one_label_per_row
from covey._clusters.by_nearest_row import are_equal, nearest_rows
from covey._clusters.clustered import Observations
from covey._clusters.prediction import Placed, Predictor, refuse_to_drop
from covey._inputs.points import PointSet
from covey._inputs.weights import as_weights
from covey._neighbors.cores import Density, search_until_settled
from covey._utils.arguments import as_real, require
from covey._utils.arrays import Floats, Indices, Lists, Mask, Table, index_range, renumbered
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


def _refuse_to_drop(rows: str) -> NoReturn:
    refuse_to_drop(
        f"this result predicts by {rows}",
        "or save its refine(), which puts every row with its nearest centre or medoid",
    )


@saved_as("by_reachability")
@dataclass
class ByReachability(Predictor):
    """A point joins a cluster at its least mutual reachability to a row of that. Its own core
    distance is as if it were the only new row, and the old rows keep theirs."""

    observations: Observations
    labels: Indices
    weights: Floats | None
    density: Density
    # The cluster is that of the nearest row; or else the one that it joins lowest.
    by_nearest: bool

    def _check(self) -> None:
        as_weights(self.weights, n := len(self.observations.points), None)
        self.density.cores_of(n)

    def _joining(self, queries: PointSet, chosen: Indices | None, pool: ThreadPool) -> Placed:
        """For the `chosen` clusters, or the best. Of equals it is the one with the nearer row."""
        n, count, density = len(self.labels), len(queries), self.density
        cores, placed = density.cores_of(n), Placed.nowhere(count)

        def search(k: int, rows: Indices | None) -> Lists:
            return self.observations.nearest(
                queries if rows is None else queries.take(rows), k, pool
            )

        def settle(rows: Indices, lists: Lists) -> Mask:
            (others, distances), own = lists, density.cores_in(lists, None, self.weights)
            labels, bounds = renumbered(others, self.labels), np.maximum(distances, own[:, None])
            is_open = labels >= 0 if chosen is None else labels == chosen[rows, None]
            heights = np.where(is_open, np.maximum(bounds, cores.take(others)), np.inf)
            best = index_range(len(rows)), heights.argmin(axis=1)
            placed.labels[rows] = np.where(heights[best] < np.inf, labels[best], -1)
            placed.distances[rows] = heights[best]
            return np.asarray(heights[best] <= bounds[:, -1])

        rows = index_range(count) if chosen is None else np.flatnonzero(chosen >= 0)
        k = min(density.list_length(self.weights), n + 1)
        if np.any(self.labels >= 0):
            search_until_settled(search, (count, n), rows, k, settle, Budget.of(None))
        return placed

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries = self.observations.measure.admit(X)
        require_one_label_per_row(self.labels, len(self.observations.points))
        if not (self.by_nearest and len(queries)):
            return self._joining(queries, None, pool)
        labels = np.maximum(
            nearest_rows(self.observations, queries, pool).renamed(self.labels).labels, -1
        )
        return Placed(
            labels, self._joining(queries, labels, pool).distances if measures else np.empty(0)
        )

    def without_points(self, pool: ThreadPool) -> Predictor:
        _refuse_to_drop("its rows' core distances")


@saved_as("limited_predictor")
@dataclass
class Limited(Predictor):
    """Gives -1 to a point that would join its cluster only above that cluster's limit."""

    predictor: Predictor
    limits: Floats

    def _check(self) -> None:
        require(self.limits.ndim == 1, "the clusters' limits are damaged")

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        labels, heights = self.predictor.place(X, pool, measures=True)
        limits = np.append(self.limits, np.inf).take(labels, mode="clip")
        return Placed(np.where(heights <= limits, labels, -1), heights)

    def without_points(self, pool: ThreadPool) -> Predictor:
        return Limited(self.predictor.without_points(pool), self.limits)


@saved_as("nearest_core")
@dataclass
class NearestCore(Predictor):
    """DBSCAN's rule for a border row: the cluster of the nearest core row within the radius."""

    observations: Observations
    labels: Indices
    # The core rows. Of equally near ones the first counts.
    rows: Indices
    radius: float
    # At a recall, a row's label need not be that of its nearest core row, and is looked up.
    may_have_missed: bool = False

    def _check(self) -> None:
        as_real(self.radius, "radius", least=0, infinite=True)
        is_inside = (self.rows >= 0) & (self.rows < len(self.observations.points))
        require(self.rows.ndim == 1 and is_inside.all(), "the core rows are damaged")

    @cached_property
    def core_points(self) -> Observations:
        return Observations(self.observations.points.take(self.rows), self.observations.measure)

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries = self.observations.measure.admit(X)
        require_one_label_per_row(self.labels, len(self.observations.points))
        if not (len(queries) and len(self.rows)):
            return Placed.nowhere(len(queries))
        places, distances = nearest_rows(self.core_points, queries, pool)
        is_inside = distances <= self.radius
        if len(far := np.flatnonzero(~is_inside)):  # as under russellrao a row may be from itself
            is_inside[far] = are_equal(self.core_points.points.take(places[far]), queries.take(far))
        labels = np.where(is_inside, renumbered(places, self.labels[self.rows]), -1)
        if self.may_have_missed:
            rows = nearest_rows(self.observations, queries, pool).labels
            is_own = are_equal(self.observations.points.take(rows), queries)
            labels[is_own] = self.labels[rows[is_own]]
        return Placed(labels, distances)

    def without_points(self, pool: ThreadPool) -> Predictor:
        _refuse_to_drop("its core rows")
