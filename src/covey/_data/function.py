"""The dataset and the fitted metrics of a user's function, of which nothing is assumed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from covey._data.calls import FunctionDistances
from covey._data.dataset import Dataset, RowDataset
from covey._data.fitted_metric import FittedMetric
from covey._distance.metrics.metric import Metric
from covey._distance.metrics.table import as_binary, takes_booleans
from covey._distance.pairwise import PairwiseDistances, SubsetDistances
from covey._inputs.compact import CompactPoints
from covey._inputs.objects import as_object_points
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, Table, index_range
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, Vectors

# The share of a budget that a memo may take, beside the work that reads it.
_MEMO_SHARE = 1 / 4


@dataclass
class _EachRow:
    """Vectors as a sequence of rows, each of which is made when it is asked for."""

    vectors: Vectors

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, row: int) -> Floats:
        return self.vectors.array(row, row + 1)[0]  # type: ignore[no-any-return]


def _items(rows: Rows) -> Any:
    if isinstance(rows, Vectors):
        return _EachRow(rows)
    view = rows.view()
    view.flags.writeable = False
    return view


@dataclass
class FunctionDataset(RowDataset[Rows]):
    function: Callable[..., float]
    # All the pairs of the dataset that it was taken from, with their memo, and its rows among
    # those.
    remembered: tuple[PairwiseDistances, Indices] | None = None

    is_costly = refuses_pairs = True

    def pairs(self) -> PairwiseDistances:
        if self.remembered is not None:
            whole, rows = self.remembered
            return SubsetDistances(whole, rows, rows)
        others = None if self.queries is None else _items(self.points)
        return FunctionDistances(self.function, _items(self._sources), others)

    def take(self, rows: Indices) -> "FunctionDataset":
        kept = self.remembered and (self.remembered[0], self.remembered[1][rows])
        return replace(super().take(rows), remembered=kept)

    def remembering(self, budget: Budget) -> Dataset:
        n = len(self.points)
        is_wanted = self.queries is None and self.remembered is None
        if not (is_wanted and budget.fits(8 * math.comb(n, 2) / _MEMO_SHARE)):
            return self
        whole = FunctionDistances(
            self.function, _items(self.points), memo=np.zeros(math.comb(n, 2))
        )
        return replace(self, remembered=(whole, index_range(n)))


def _on_booleans(function: Callable[..., float], u: Floats, v: Floats) -> float:
    return function(as_binary(u), as_binary(v))


@saved_as("function_measure")
@dataclass
class FunctionMetric(FittedMetric):
    """The function gets rows of float64."""

    def _rows(self, points: PointSet) -> Rows:
        is_lazy = isinstance(points, CompactPoints) and not points.is_small
        return points.rows if is_lazy else points.floats

    def dataset(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> Dataset:
        assert callable(self.metric.name)
        params = {key: value for key, value in self.metric.params.items() if key != "missing"}
        function = partial(self.metric.name, **params)
        if takes_booleans(self.metric.name):
            function = partial(_on_booleans, function)
        sources = None if queries is None else self._rows(queries)
        return FunctionDataset(self._rows(points), sources, function)


@saved_as("object_measure")
@dataclass
class ObjectMetric(FunctionMetric):
    """The function gets the objects themselves."""

    reads_numbers, reads_objects = False, True

    @classmethod
    def read(cls, X: Table, metric: Metric, name: str = "X", allow_empty: bool = False) -> PointSet:
        return as_object_points(X, name, allow_empty)

    def _rows(self, points: PointSet) -> Rows:
        return points.rows

    def drawn_columns(self) -> Indices:
        raise ValueError("objects have no columns to resample; use a cut's stability()")
