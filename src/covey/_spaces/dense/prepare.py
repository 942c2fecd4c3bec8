"""Preparing rows for the tiles, as a metric's definition says."""

import math
from collections.abc import Callable

import numpy as np

from covey._core.arrays import Floats
from covey._core.team import Team
from covey._core.vectors import (
    Rows,
    ShiftedVectors,
    as_vectors,
    is_ready,
    magnitudes,
    unit_rows,
    widened,
)
from covey._inputs.points import PointSet
from covey._metrics.formula import Formula
from covey._metrics.table import PRODUCT, SQUARED
from covey._pairs.pairs import fill
from covey._spaces.dense.space import DenseSpace, GappedSpace
from covey._spaces.dense.tiles import TilePairs
from covey._spaces.ranges import within_range
from covey._spaces.space import Space, is_bulky
from covey._spaces.transform import Transform

# Rows are recoded this many cells at a time, which bounds the scratch and the wait for Ctrl-C.
_RECODED_CELLS = 1 << 18


def _recoded(given: Rows, recode: Callable[[Floats], Floats]) -> Rows:
    # Recoded values are whole numbers or halves, so float32 holds them.
    source = as_vectors(given)
    rows = np.empty(source.shape, np.float64 if is_ready(given) else np.float32)
    step = _RECODED_CELLS // source.shape[1] + 1
    for start in range(0, len(rows), step):
        rows[start : start + step] = recode(source.array(start, min(start + step, len(rows))))
    return rows


def dense_rows(transform: Transform, points: PointSet, gaps: bool, team: Team) -> Rows:
    table, axes, divisors = transform.selected(points).rows, transform.axes, transform.divisors
    if transform.definition.recode is not None:
        table = _recoded(table, transform.definition.recode)
    spares_copies = points.is_read_in_place or not is_ready(table)
    is_lazy = spares_copies and is_bulky(table.shape) and not gaps and axes is None
    rows = as_vectors(table) if is_lazy else widened(table) if spares_copies else table
    if transform.origin is not None and divisors is not None:
        shifted = ShiftedVectors(rows, transform.origin, divisors)
        rows = shifted if is_lazy else widened(shifted)
    if axes is not None:
        if gaps:
            raise ValueError(f"{transform.metric.name} cannot skip gaps; fill them in")
        # By the tile rather than BLAS, whose rounding of a row depends on its position.
        products = TilePairs(Formula(PRODUCT), widened(rows), axes)
        rows = fill(products, np.empty((len(rows), len(axes))), team)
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


def _right_angle(formula: Formula, team: Team) -> float:
    return float(fill(TilePairs(formula, np.eye(2), np.eye(2)), np.empty(1), team)[0])


def dense_space(
    transform: Transform, points: PointSet, queries: PointSet | None, team: Team
) -> Space:
    gaps = points.has_gaps or (queries is not None and queries.has_gaps)
    rows = dense_rows(transform, points, gaps, team)
    sources = None if queries is None else dense_rows(transform, queries, gaps, team)
    definition, formula, magnitude = transform.definition, transform.formula, 1.0
    if not (gaps and definition.normalise):  # where each pair finds its own scale
        rows, sources, formula, magnitude = within_range(rows, sources, formula)
    common = rows, sources, formula, magnitude, transform.feature_weights
    if not gaps:
        return DenseSpace(*common)
    far = _right_angle(formula, team) if transform.keeps_flat else math.nan
    return GappedSpace(*common, definition, _gap_rescale(transform), far)
