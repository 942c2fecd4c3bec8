"""Bootstrap samples of a table's columns, each of which holds the last and some more draws."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from covey._data.dataset import Dataset
from covey._data.dense.tiles import TileDistances
from covey._data.fitted_metric import FittedMetric
from covey._data.precomputed import PrecomputedDataset
from covey._data.transform import Transform
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import ABSOLUTE, FOLDED, SQUARED, SQUARES
from covey._distance.pairwise import fill
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, index_zeros
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import widened

# Sums pay for few rows, which are merged on their matrix anyway, of many columns: three times over
# at a thousand.
_MAX_ROWS, _MIN_COLUMNS = 2500, 100
_SUMMED_TERMS = SQUARED, ABSOLUTE, FOLDED
# The matrices that a sample holds at once.
_SQUARES_HELD = 5
# A row whose centring leaves under this share of its squared length has lost too many digits.
_MIN_VARIED = 1e-3


class Resample:
    def __init__(self, measure: FittedMetric, points: PointSet) -> None:
        self.measure, self.points, self.draws = measure, points, index_zeros(0)

    def add(self, draws: Indices, pool: ThreadPool) -> None:
        """By their place among the measure's `drawn_columns`."""
        self.draws = np.concatenate([self.draws, draws])

    def dataset(self, pool: ThreadPool) -> Dataset:
        return self.measure.resampled(self.points, np.sort(self.draws), pool)


class _Summed(Resample):
    """Under a sum over the columns, only the new draws are measured. `columns` are prepared."""

    def __init__(
        self, measure: FittedMetric, points: PointSet, columns: Floats, formula: Formula
    ) -> None:
        super().__init__(measure, points)
        self.columns, self.formula = columns, formula
        self.terms = np.zeros((len(points), len(points)))

    def add(self, draws: Indices, pool: ThreadPool) -> None:
        super().add(draws, pool)
        rows = self.columns[draws].T.copy()
        term = Formula(ABSOLUTE if self.formula.term is ABSOLUTE else SQUARED)
        self.terms += fill(TileDistances(term, rows, rows), np.empty_like(self.terms), pool, True)

    def dataset(self, pool: ThreadPool) -> Dataset:
        return PrecomputedDataset.of_square(self.formula.finish(self.terms.copy()))


class _SummedUnits(_Summed):
    """For rows that are scaled to length 1 in the drawn columns, and perhaps centred first.

    With lengths a and b, |x / a - y / b|^2 = (|x - y|^2 - (a - b)^2) / ab. Centring takes each
    row's part along the roots of the weights from its square, and their gap's from the pair's.
    """

    def __init__(
        self, measure: Transform, points: PointSet, columns: Floats, formula: Formula
    ) -> None:
        super().__init__(measure, points, columns, formula)
        w = measure.feature_weights
        self.roots = np.ones(len(columns)) if w is None else np.sqrt(w / w.max())
        self.is_centred = measure.definition.centre
        self.squares, self.sums = np.zeros((2, len(points)))

    def add(self, draws: Indices, pool: ThreadPool) -> None:
        super().add(draws, pool)
        part = self.columns[draws]
        self.squares += np.einsum("ki,ki->i", part, part)
        self.sums += np.einsum("ki,k->i", part, self.roots[draws])

    def dataset(self, pool: ThreadPool) -> Dataset:
        levels = self.is_centred * self.sums / math.sqrt(np.sum(self.roots[self.draws] ** 2))
        varied = self.squares - levels**2
        if np.any(varied <= _MIN_VARIED * np.maximum(self.squares, _MIN_VARIED)):
            return Resample.dataset(self, pool)
        parts = np.column_stack([levels, lengths := np.sqrt(varied)])
        terms = fill(TileDistances(SQUARES, parts, parts), np.empty_like(self.terms), pool)
        np.subtract(self.terms, terms, out=terms)
        terms /= np.outer(lengths, lengths)
        if self.formula.term is FOLDED:
            np.minimum(terms, 4 - terms, out=terms)
        return PrecomputedDataset.of_square(self.formula.finish(np.maximum(terms, 0, out=terms)))


def resampler(
    measure: FittedMetric, points: PointSet, budget: Budget, pool: ThreadPool
) -> Callable[[], Resample]:
    """What starts a sample, with no draws yet."""
    points, n, dims = points.unchanged(), len(points), len(measure.drawn_columns())
    fits = budget.fits(8 * n * (_SQUARES_HELD * n + 2 * dims))
    if isinstance(measure, Transform) and n <= _MAX_ROWS and dims >= _MIN_COLUMNS and fits:
        coordinates, definition = measure.dataset(points, pool).coordinates(), measure.definition
        if coordinates and coordinates.formula.term in _SUMMED_TERMS and not definition.is_ranked:
            kind = _SummedUnits if definition.normalise else _Summed
            columns = widened(coordinates.points).T.copy()
            return partial(kind, measure, points, columns, coordinates.formula)
    return partial(Resample, measure, points)
