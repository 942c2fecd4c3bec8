"""Rows of floats as a dataset, prepared as their metric's definition says."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from covey._data.centres import DenseCentres
from covey._data.dataset import (
    CentreDataset,
    Coordinates,
    Dataset,
    FormulaDataset,
    GroupMeans,
    is_bulky,
)
from covey._data.dense.tiles import GappedDistances, TileDistances, VectorDistances
from covey._data.ranges import within_range
from covey._data.transform import Transform
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import EUCLIDEAN, PRODUCT, SQUARED, SQUARES, Definition
from covey._distance.pairwise import PairwiseDistances, fill
from covey._inputs.mapped import is_mapped
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices
from covey._utils.origin import exact_origin
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import (
    Rows,
    ShiftedVectors,
    Vectors,
    as_vectors,
    first_copies,
    group_moments,
    is_ready,
    magnitudes,
    unit_rows,
    widened,
)

# Rows are recoded this many cells at a time, which bounds the scratch and the wait for Ctrl-C.
_RECODED_CELLS = 1 << 18


@dataclass
class DenseDataset(FormulaDataset[Rows]):
    """The formula alone gives the distances."""

    # The order of the largest distance.
    magnitude: float = 1.0
    feature_weights: Floats | None = None

    def _pairs_of(
        self, formula: Formula, weights: Floats | None, magnitude: float
    ) -> PairwiseDistances:
        sources, points = self._sources, self.points
        if isinstance(sources, Vectors) or isinstance(points, Vectors):
            return VectorDistances(formula, sources, points, weights, magnitude)
        return TileDistances(formula, sources, points, weights, magnitude)

    def _pairs(self) -> PairwiseDistances:
        return self._pairs_of(self.formula, self.feature_weights, self.magnitude)

    def products(self) -> PairwiseDistances:
        return self._pairs_of(Formula(PRODUCT), None, 1.0)

    def among(self, rows: Indices) -> Dataset:
        """Bulky rows are read where they lie."""
        points = as_vectors(self.points) if is_bulky(self.points.shape) else self.points
        return replace(self, points=points).take(rows)

    def _first_copies(self) -> Indices:
        return first_copies(self.points)

    def coordinates(self) -> Coordinates:
        return Coordinates(self.points, self.queries, self.formula)

    def centres(self, labels: Indices, count: int, weights: Floats) -> GroupMeans:
        sizes, means, _ = group_moments(self.points, labels, count, weights)
        return GroupMeans(sizes, DenseDataset(means, self.queries, self.formula))

    @property
    def has_spreads(self) -> bool:
        return bool(self.formula.square_gain)

    def as_centres(
        self, lightness: Floats | None, spread: Floats | None, may_shift: bool = True
    ) -> CentreDataset:
        """Among themselves they lose their offset, as means are rounded at the size of that."""
        points, queries, formula = self.coordinates()
        is_shifted = may_shift and queries is None
        origin = exact_origin(points) if is_shifted else np.zeros(points.shape[1])
        table = DenseCentres(points, queries, origin, lightness, spread)
        return CentreDataset(table, Coordinates(table.means, queries, formula))

    def squares(self) -> PairwiseDistances | None:
        if self.formula != EUCLIDEAN:
            return None
        return self._pairs_of(SQUARES, None, self.magnitude**2)


@dataclass
class GappedDataset(FormulaDataset[Rows]):
    """Some rows hold NaN, so what is left of the transform is done pair by pair."""

    magnitude: float
    feature_weights: Floats | None
    definition: Definition
    rescale: float
    far: float

    refuses_pairs = True

    def _pairs(self) -> PairwiseDistances:
        rows = widened(self._sources), widened(self.points), self.feature_weights
        gaps = self.definition, self.rescale, self.far
        return GappedDistances(self.formula, *rows, self.magnitude, *gaps)


def _recoded(given: Rows, recode: Callable[[Floats], Floats]) -> Rows:
    # Recoded values are whole numbers or halves, so float32 holds them.
    source = as_vectors(given)
    rows = np.empty(source.shape, np.float64 if is_ready(given) else np.float32)
    step = _RECODED_CELLS // source.shape[1] + 1
    for start in range(0, len(rows), step):
        rows[start : start + step] = recode(source.array(start, min(start + step, len(rows))))
    return rows


def dense_rows(transform: Transform, points: PointSet, gaps: bool, pool: ThreadPool) -> Rows:
    table, axes, divisors = transform.selected(points).rows, transform.axes, transform.divisors
    if transform.definition.recode is not None:
        table = _recoded(table, transform.definition.recode)
    spares_copies = points.is_read_in_place or not is_ready(table) or is_mapped(table)
    is_lazy = spares_copies and is_bulky(table.shape) and not gaps and axes is None
    rows = as_vectors(table) if is_lazy else widened(table) if spares_copies else table
    if transform.origin is not None and divisors is not None:
        shifted = ShiftedVectors(rows, transform.origin, divisors)
        rows = shifted if is_lazy else widened(shifted)
    if axes is not None:
        if gaps:
            raise ValueError(f"{transform.metric.name} cannot skip gaps; fill them in")
        # By the tile rather than BLAS, whose rounding of a row depends on its position.
        products = TileDistances(Formula(PRODUCT), widened(rows), axes)
        rows = fill(products, np.empty((len(rows), len(axes))), pool)
    if divisors is not None and len(rows):
        _, largest, has_nan = magnitudes(rows)
        if largest == np.inf or (has_nan and not gaps):
            transform.refuse_overflow(points)
    if transform.definition.normalise and not gaps:
        weights = transform.feature_weights
        rows, flat = unit_rows(rows, weights, transform.definition, transform.keeps_flat)
        if flat >= 0:
            transform.refuse_flat(points, flat)
    return rows


def _gap_rescale(transform: Transform) -> float:
    """With gaps, a distance is multiplied by (all columns / shared columns) to this power."""
    formula = transform.formula
    if formula.term.adds_parts:
        return 1
    if transform.definition.normalise or not formula.power:
        return 0
    return 1 if formula.term is SQUARED and not formula.root else 1 / formula.power


def _right_angle(formula: Formula, pool: ThreadPool) -> float:
    return float(fill(TileDistances(formula, np.eye(2), np.eye(2)), np.empty(1), pool)[0])


def dense_dataset(
    transform: Transform, points: PointSet, queries: PointSet | None, pool: ThreadPool
) -> Dataset:
    gaps = points.has_gaps or (queries is not None and queries.has_gaps)
    rows = dense_rows(transform, points, gaps, pool)
    sources = None if queries is None else dense_rows(transform, queries, gaps, pool)
    definition, formula, magnitude = transform.definition, transform.formula, 1.0
    if not (gaps and definition.normalise):  # where each pair finds its own scale
        rows, sources, formula, magnitude = within_range(rows, sources, formula)
    common = rows, sources, formula, magnitude, transform.feature_weights
    if not gaps:
        return DenseDataset(*common)
    far = _right_angle(formula, pool) if transform.keeps_flat else math.nan
    return GappedDataset(*common, definition, _gap_rescale(transform), far)
