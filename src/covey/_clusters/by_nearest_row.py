"""Placing a new point in the cluster of its nearest clustered row, as a cut does by default."""

from dataclasses import dataclass

import numpy as np

from covey._clusters.by_linkage import STANDARD_METHODS, LinkagePredictor, require_one_label_per_row
from covey._clusters.clustered import Observations
from covey._clusters.prediction import Placed, Predictor, Unpredictable, refuse_to_drop
from covey._inputs.points import PointSet
from covey._utils.arguments import as_choice
from covey._utils.arrays import Floats, Indices, Mask, Table, renumbered
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


def are_equal(some: PointSet, others: PointSet) -> Mask:
    """Row by row."""
    first = some.followed_by(others).first_copies()
    return np.asarray(first[: len(some)] == first[len(some) :])


def nearest_rows(observations: Observations, queries: PointSet, pool: ThreadPool) -> Placed:
    """Of equally near rows, one that is equal to the query comes first, and else the lowest.

    With gaps, or under russellrao, a row can be as near to another as to itself.
    """
    rows, distances = observations.nearest(queries, 2, pool)
    tied = np.flatnonzero((distances[:, 0] == distances[:, 1]) & (rows[:, 1] >= 0))
    if len(tied):
        points = observations.points.unchanged()
        tied = tied[~are_equal(points.take(rows[tied, 0]), queries.take(tied))]
    if len(tied):
        copies = points.followed_by(queries.take(tied)).first_copies()[len(points) :]
        rows[tied, 0] = np.where(copies < len(points), copies, rows[tied, 0])
    return Placed.of_lists(rows, distances)


@saved_as("nearest_row")
@dataclass
class NearestRow(Predictor):
    """The choice of the row does not depend on the labels, so two cuts of a tree agree."""

    observations: Observations
    labels: Indices
    # The rest give the height at which a point would join its cluster, as a `LinkagePredictor`'s.
    method: str | None
    weights: Floats | None
    depths: Indices | None

    def _check(self) -> None:
        if self.method is not None:
            self._linkage._check()

    @property
    def _linkage(self) -> LinkagePredictor:
        if self.method is None:
            raise ValueError(
                "max_distance is a height under one of the seven linkage methods, and this tree's "
                "is none of those; use Clustering.from_labels(cut.labels, X, method='single', "
                "metric=metric)"
            )
        return LinkagePredictor(
            self.observations, self.method, self.labels, self.weights, self.depths
        )

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries, n = self.observations.measure.admit(X), len(self.observations.points)
        require_one_label_per_row(self.labels, n)
        if not len(queries):
            return Placed.nowhere(0)
        rows, distances = nearest_rows(self.observations, queries, pool)
        labels = np.maximum(renumbered(rows, self.labels), -1)
        if measures and self.method != "single":
            distances = self._linkage.heights(queries, labels, pool)
        return Placed(labels, distances)

    def without_points(self, pool: ThreadPool) -> Predictor:
        refuse_to_drop(
            "this result predicts by its nearest row",
            'or, under a linkage that has centres, make it with predict="linkage"',
            "or save its refine(), which puts every row with its nearest centre or medoid",
        )


def as_prediction(predict: object) -> str:
    return as_choice(predict, "predict", ("nearest", "linkage"))


def predictor_for(
    predict: str,
    observations: Observations,
    labels: Indices,
    method: str | None,
    weights: Floats | None,
    depths: Indices | None = None,
) -> Predictor:
    standard = method if method in STANDARD_METHODS else None
    if predict == "nearest":
        return NearestRow(observations, labels, standard, weights, depths)
    if standard is None:
        return Unpredictable(
            "predict='linkage' needs one of the seven named methods, and the tree's method is "
            f"{method or 'not known'}; cut it with predict='nearest'"
        )
    return LinkagePredictor(observations, standard, labels, weights, depths)
