"""Keeping a tile's sums within float64, by scaling the rows by a power of two."""

import math

from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import SQUARED, WHOLE_POWER
from covey._utils.vectors import Rows, magnitudes, widened

# Between these powers of two, differences of coordinates can be squared, summed and weighted.
_SMALLEST, _LARGEST = -450, 350
_MIN_SAFE, _MAX_SAFE = 2.0**_SMALLEST, 2.0 ** (_LARGEST - 1)
# A table whose largest value is between these needs no scaling, which SciPy never does.
PLAIN_RANGE = (1e-100, 1e100)


def _rescaled(formula: Formula, least: float, greatest: float) -> tuple[Formula, float]:
    """A formula for the same distances, and the scale of the rows that it measures."""
    low, high, shift = math.frexp(least)[1], math.frexp(greatest)[1], 0
    if formula.root and (low < _SMALLEST or high > _LARGEST):
        if high - low <= _LARGEST - _SMALLEST:
            shift = min(_LARGEST - high, 1000)
        else:  # no one scale suits every pair, so each pair is scaled by its own largest gap
            formula = formula._replace(term=WHOLE_POWER, root=False, p=2.0)
    elif formula.p and high < _SMALLEST:
        shift = 500
    if high + shift > 990:
        shift = -34
    if formula.term.is_norm:
        formula = formula._replace(factor=formula.factor * 2.0**-shift)
    return formula, 2.0**shift


def within_range(
    points: Rows, queries: Rows | None, formula: Formula
) -> tuple[Rows, Rows | None, Formula, float]:
    """The three for the same distances, and the order of the largest of those."""
    term = formula.term
    if not (term.is_norm or term.is_ratio):
        return points, queries, formula, 1.0
    least, greatest, _ = magnitudes(points)
    if queries is not None:
        low, high, _ = magnitudes(queries)
        least, greatest = min(least, low), max(greatest, high)
    if term is SQUARED and not formula.root:  # whose sums are no larger than its distances
        return points, queries, formula, min(greatest * greatest, 1e308)
    if least < _MIN_SAFE or greatest > _MAX_SAFE:
        formula, scale = _rescaled(formula, least, greatest)
        if scale != 1:
            points = widened(points) * scale
            queries = None if queries is None else widened(queries) * scale
    return points, queries, formula, greatest if term.is_norm else 1.0
