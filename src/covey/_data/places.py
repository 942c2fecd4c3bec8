"""The fitted metric of `haversine` and `great_circle`.

The angle of two unit vectors is right to about 1e-16 radians at any distance. The haversine formula
itself loses half of its digits near the antipode.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from covey._data.dataset import Dataset
from covey._data.dense.dataset import DenseDataset
from covey._data.fitted_metric import FittedMetric
from covey._distance.metrics.metric import Metric
from covey._distance.metrics.table import METRICS, Reads
from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.names import Renamed
from covey._inputs.places import as_places, is_longitude_first
from covey._inputs.points import PointSet
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Table
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import group_moments

_PLAIN_NAMES = ("lat", "latitude", "lon", "lng", "longitude")


def _in_degrees(metric: Metric) -> bool:
    return METRICS[str(metric.name)].reads is Reads.DEGREES


@saved_as("place_measure")
@dataclass
class PlaceMetric(FittedMetric):
    # Before format 7 only lat, latitude, lon, lng and longitude were names, and the rest went by
    # position. A metric that was fitted so holds its points so.
    knows_longer_names: bool = False

    reads_numbers = False

    def __post_init__(self) -> None:
        self.formula = METRICS[str(self.metric.name)].formula_for(self.metric.params)
        self.in_degrees = _in_degrees(self.metric)

    def _check(self) -> None:
        require(self.layout.count == 2, "a place must have two columns")

    @classmethod
    def read(cls, X: Table, metric: Metric, name: str = "X", allow_empty: bool = False) -> PointSet:
        return as_places(X, name, allow_empty, _in_degrees(metric))

    @classmethod
    def read_like(
        cls,
        layout: Layout,
        X: Table,
        metric: Metric,
        name: str,
        allow_empty: bool,
        renamed: Renamed,
    ) -> PointSet:
        return as_places(X, name, allow_empty, _in_degrees(metric), layout, renamed != "all")

    @classmethod
    def fitted(
        cls, metric: Metric, points: PointSet, weights: Floats | None, budget: Budget
    ) -> Self:
        return cls(metric, points.layout, knows_longer_names=True)

    def admit(self, X: Table, name: str = "X_new", allow_empty: bool = True) -> PointSet:
        given = labelled(X)
        if not self.knows_longer_names and given.columns is not None:
            is_named = any(str(column).casefold() in _PLAIN_NAMES for column in given.columns)
            given = given if is_named else replace(given, columns=None)
        return super().admit(given, name, allow_empty)

    @property
    def _step(self) -> int:
        """From its columns to (latitude, longitude), and back."""
        return -1 if is_longitude_first(self.layout) else 1

    def _unit_vectors(self, points: PointSet) -> Floats:
        """In degrees, a place has one vector however its longitude is written, at a pole too."""
        latitude, longitude = points.floats.T[:: self._step]
        if self.in_degrees:
            turned = np.where(np.abs(longitude) < 180, longitude, np.mod(longitude, 360))
            longitude = np.where(turned > 180, turned - 360, turned) * (np.abs(latitude) < 90)
            latitude, longitude = np.radians([latitude, longitude])
        across = np.cos(latitude)
        axes = across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)
        return np.column_stack(axes)

    def dataset(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> Dataset:
        sources = None if queries is None else self._unit_vectors(queries)
        return DenseDataset(self._unit_vectors(points), sources, self.formula, self.formula.factor)

    @property
    def is_spherical(self) -> bool:
        return True

    @property
    def has_centres(self) -> bool:
        return True

    def coordinates(self, points: PointSet, pool: ThreadPool) -> PointSet:
        return PointSet(self._unit_vectors(points))

    def distances_at(self, squares: Floats) -> Floats:
        return self.formula.of_squares(squares)

    def points_at(self, coordinates: Floats) -> Floats:
        x, y, z = coordinates.T
        places = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)][:: self._step])
        return np.degrees(places) if self.in_degrees else places

    def means(self, points: PointSet, labels: Indices, count: int, weights: Floats) -> PointSet:
        """The place above the mean of the vectors."""
        means = group_moments(self._unit_vectors(points), labels, count, weights)[1]
        return replace(points, values=self.points_at(means), names=None)

    def drawn_columns(self) -> Indices:
        raise ValueError("places have no columns to resample; use a cut's stability()")
