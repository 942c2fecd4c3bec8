"""Predictor: a way of placing new points. Each is a dataclass that is `saved_as` a tag."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from covey._data.dataset import Dataset
from covey._distance.pairwise import PairwiseDistances
from covey._distance.scans import scan_nearest
from covey._inputs.points import PointSet
from covey._neighbors.registry import index_of
from covey._utils.arguments import as_real
from covey._utils.arrays import (
    Floats,
    Indices,
    Table,
    index_full,
    renumbered,
)
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


class Placed(NamedTuple):
    """Each new point's cluster, or -1, and the distance that chose it."""

    labels: Indices
    distances: Floats

    @classmethod
    def nowhere(cls, count: int) -> "Placed":
        return cls(index_full(count, fill=-1), np.full(count, np.inf))

    @classmethod
    def joined(cls, parts: "list[Placed]") -> "Placed":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(cls.nowhere(0), *parts, strict=True)))

    @classmethod
    def of_lists(cls, labels: Indices, distances: Floats) -> "Placed":
        return cls(labels[:, 0], distances[:, 0])

    @classmethod
    def by(cls, dataset: Dataset, pool: ThreadPool) -> "Placed":
        return cls.of_lists(*index_of(dataset, pool).lists(1))

    @classmethod
    def by_pairs(cls, pairs: PairwiseDistances, pool: ThreadPool) -> "Placed":
        return cls.of_lists(*scan_nearest(pairs, 1, pool, skip_diagonal=False))

    def renamed(self, numbers: Indices) -> "Placed":
        return self._replace(labels=renumbered(self.labels, numbers))


class Predictor(ABC):
    @abstractmethod
    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        """Unless it `measures`, it may leave out distances that would cost more."""

    def __call__(self, X: Table, pool: ThreadPool) -> Indices:
        return self.place(X, pool, measures=False).labels

    def within(self, X: Table, max_distance: float | None, pool: ThreadPool) -> Placed:
        """With the distances, and with -1 beyond the user's limit."""
        limit = math.inf if max_distance is None else max_distance
        limit = as_real(limit, "max_distance", least=self.least_distance, infinite=True)
        labels, distances = self.place(X, pool, measures=True)
        return Placed(np.where(distances <= limit, labels, -1), np.ascontiguousarray(distances))

    @property
    def n_clusters(self) -> int:
        """If it has its own count of them, which may exceed the result's rows."""
        return 0

    @property
    def centers(self) -> Floats | None:
        """In the user's own columns, if it predicts by centres that are not the rows' means."""
        return None

    @property
    def least_distance(self) -> float:
        return 0.0

    @property
    def cluster_means(self) -> PointSet | None:
        """In the user's own columns, if they are what it keeps."""
        return None

    def without_points(self, pool: ThreadPool) -> "Predictor":
        """One that places points alike, and keeps at most a point for each cluster."""
        return self


def refuse_to_drop(reason: str, *ways: str) -> NoReturn:
    raise ValueError(
        "; ".join([f"points=False keeps only centres, but {reason}", "use points=True", *ways])
    )


@saved_as("unpredictable")
@dataclass
class Unpredictable(Predictor):
    """The predictor of a result that cannot place new points."""

    reason: str

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        raise ValueError(f"cannot predict: {self.reason}")

    def without_points(self, pool: ThreadPool) -> Predictor:
        refuse_to_drop(f"this result cannot predict: {self.reason}")
