"""The dataset and the fitted metric of `gower`, which are those of R's daisy."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from covey._data.dataset import Dataset, FormulaDataset
from covey._data.dense.dataset import DenseDataset
from covey._data.dense.tiles import GowerDistances
from covey._data.fitted_metric import FittedMetric
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.metric import Metric
from covey._distance.metrics.table import CAPPED
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.layout import Layout
from covey._inputs.mixed import CATEGORIES, ORDERED, MixedPoints, as_mixed_points, check_keys
from covey._inputs.points import PointSet
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Mask, Table, index_zeros
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import first_copies


class ScaledColumns(NamedTuple):
    """What gower.pxi needs of each column, and how many of them always count."""

    weights: Floats
    absences: Floats
    n_sure: int


@dataclass
class GowerDataset(FormulaDataset[Floats]):
    """Some columns have gaps, or are asymmetric. Any other table is a dense dataset."""

    scaled: ScaledColumns

    refuses_pairs = True

    def _pairs(self) -> PairwiseDistances:
        return GowerDistances(self.formula, self._sources, self.points, self.scaled)

    def _first_copies(self) -> Indices | None:
        """With gaps, errors name rows, which merging copies would renumber."""
        return None if np.isnan(self.points).any() else first_copies(self.points)


def _asymmetric(columns: Any, layout: Layout) -> Indices:
    """Whole numbers are names, if the frame has those, and else places."""
    listed = np.array(list(columns) if isinstance(columns, set | frozenset) else columns, ndmin=1)
    if not listed.size:
        return index_zeros(0)
    if (
        listed.dtype.kind in "iu"
        and layout.names is not None
        and set(listed.flat) <= set(layout.names)
    ):
        columns = listed.astype(object)
    return layout.chosen(columns, "asymmetric")


@saved_as("gower_measure")
@dataclass
class GowerMetric(FittedMetric):
    """By column: how it is coded, and its least value and half its range in the fitted table."""

    kinds: list[str]
    keys: list[Any]
    lows: Floats
    half_ranges: Floats
    weights: Floats
    is_asymmetric: Mask

    reads_numbers = False

    def _check(self) -> None:
        check_keys(self.kinds, self.keys, self.layout.count)
        numbers = np.array([self.lows, self.half_ranges, self.weights, self.is_asymmetric])
        is_whole = numbers.shape == (4, self.layout.count) and np.isfinite(numbers).all()
        is_sound = is_whole and self.is_asymmetric.dtype == bool and numbers[1:].min() >= 0
        require(is_sound and self.weights.any(), "the columns do not match their ranges")

    @classmethod
    def read(cls, X: Table, metric: Metric, name: str = "X", allow_empty: bool = False) -> PointSet:
        return as_mixed_points(X, name, metric.allows_gaps, allow_empty)

    @classmethod
    def fitted(
        cls, metric: Metric, points: PointSet, weights: Floats | None, budget: Budget
    ) -> Self:
        assert isinstance(points, MixedPoints)
        layout, params = points.layout, metric.params
        w = layout.feature_weights(params["w"]) if "w" in params else np.ones(layout.count)
        kinds, keys = list(points.kinds), list(points.keys)
        is_asymmetric = np.zeros(layout.count, bool)
        for at in _asymmetric(params.get("asymmetric", []), layout):
            is_asymmetric[at], kinds[at], keys[at] = True, CATEGORIES, [False, True]
        lows, highs = (np.nan_to_num(end.reduce(points.values)) for end in (np.fmin, np.fmax))
        ranges = lows, highs / 2 - lows / 2
        weights = np.ldexp(w, -np.frexp(w.max())[1])  # exactly, so that whole weights tie
        return cls(metric, layout, kinds, keys, *ranges, weights, is_asymmetric)

    @classmethod
    def is_fitted_to_values(cls, metric: Metric) -> bool:
        return True

    def require_euclidean(self, method: str, points: PointSet) -> None:
        """Its root is, if no cell is missing."""
        is_gap = np.isnan(points.values) & (self.weights > 0)
        if is_gap.any():
            row, column = points.place_of(is_gap)
            raise ValueError(
                f"{method} linkage under gower needs every cell, but {points.argument} has none at "
                f"{points.row_name(row)}, {points.column_name(column)}; fill it in, or use "
                "method=LanceWilliams.flexible(-0.25), which takes gaps"
            )

    def _scaled(self, points: PointSet) -> Floats:
        """Each column times its weight: a category's code, or a share of the range."""
        assert isinstance(points, MixedPoints)
        codes = points.in_terms_of(self.kinds, self.keys).values
        self._require_measurable(points, codes)
        divisors = np.where(self.half_ranges > 0, self.half_ranges, np.inf)
        with np.errstate(over="ignore"):
            rows = np.clip((codes / 2 - self.lows / 2) / divisors, -1e300, 1e300) * self.weights
        for at, kind in enumerate(self.kinds):
            if kind == CATEGORIES:  # at twice the cap apart, so that rounding stays above it
                rows[:, at] = codes[:, at] * (2 * self.weights[at])
            elif kind == ORDERED:
                rows[codes[:, at] >= len(self.keys[at]), at] = np.inf
        return rows  # type: ignore[no-any-return]

    def _require_measurable(self, points: PointSet, codes: Floats) -> None:
        is_empty = np.isnan(codes[:, self.weights > 0]).all(axis=1)
        if is_empty.any():
            raise ValueError(
                f"{points.row_name(int(is_empty.argmax()))} of {points.argument} has no value in "
                "any column that counts, so it has no distance; fill it in or drop it"
            )
        is_other = (codes > 1) & self.is_asymmetric
        if is_other.any():
            row, column = points.place_of(is_other)
            raise ValueError(
                f"asymmetric columns must be boolean, or 0 and 1, but {points.argument} is neither "
                f"at {points.row_name(row)}, {points.column_name(column)}"
            )

    def dataset(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> Dataset:
        tables = [self._scaled(table) for table in (points, queries) if table is not None]
        is_unsure = self.is_asymmetric | ~np.all([np.isfinite(t).all(axis=0) for t in tables], 0)
        order = np.flatnonzero(self.weights)
        order = order[np.argsort(is_unsure[order], kind="stable")]
        weights, n_sure = self.weights[order], int(np.sum(~is_unsure[order]))
        caps = np.where(np.array(self.kinds)[order] == CATEGORIES, weights, np.inf)
        formula = Formula(CAPPED, divisor=float(weights.sum()), caps=caps)
        rows, *sources = (table.take(order, axis=1) for table in tables)
        common = rows, sources[0] if sources else None, formula
        if n_sure == len(order):
            return DenseDataset(*common)
        absences = np.where(self.is_asymmetric[order], 0, -np.inf)
        return GowerDataset(*common, ScaledColumns(weights, absences, n_sure))

    def counted_columns(self) -> Indices:
        return np.flatnonzero(self.weights)

    def for_only(self, points: PointSet) -> tuple[Self, PointSet]:
        assert isinstance(points, MixedPoints)
        kept = points.without_unused(np.flatnonzero(~self.is_asymmetric))
        keys = zip(self.keys, kept.keys, self.is_asymmetric, strict=True)
        return replace(self, keys=[own if is_fixed else key for own, key, is_fixed in keys]), kept

    def drawn_columns(self) -> Indices:
        return self.counted_columns()

    def resampled(self, points: PointSet, draws: Indices, pool: ThreadPool) -> Dataset:
        counts = np.bincount(self.drawn_columns()[draws], minlength=self.layout.count)
        return replace(self, weights=self.weights * counts).dataset(points, pool)


@saved_as("label_measure")
@dataclass
class LabelMetric(GowerMetric):
    """`hamming` of cells that are not floats, which is `gower` with categories in every column."""

    def require_euclidean(self, method: str, points: PointSet) -> None:
        """As of numbers under this metric."""
        FittedMetric.require_euclidean(self, method, points)

    @classmethod
    def read(cls, X: Table, metric: Metric, name: str = "X", allow_empty: bool = False) -> PointSet:
        return as_mixed_points(X, name, metric.allows_gaps, allow_empty, as_labels=True)
