"""Preparing rows for unfused.pxi. The tile rounds sums of gaps and counts as SciPy does already."""

import numpy as np

from covey._data.dense.tiles import UnfusedDistances
from covey._data.ranges import PLAIN_RANGE
from covey._data.transform import Transform
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import COSINE, EUCLIDEAN, PRODUCT, SQUARES
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.compact import CompactPoints
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats
from covey._utils.compact import BitRows


def _is_plain(points: PointSet, formula: Formula) -> bool:
    if isinstance(points, CompactPoints) and not points.is_small:
        # SciPy takes no sparse rows, and the squared gaps of bits are exact while they are packed.
        return isinstance(points.values, BitRows) and formula == COSINE
    if points.stored.itemsize == 1 and formula != COSINE:  # so are those of bytes, where they lie
        return False
    return not points.has_gaps and PLAIN_RANGE[0] < points.magnitude < PLAIN_RANGE[1]


def _centred(rows: Floats) -> Floats:
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def unfused_pairs(
    transform: Transform, points: PointSet, queries: PointSet | None
) -> PairwiseDistances | None:
    """None for other metrics, and for what SciPy does not have or cannot measure."""
    definition, formula = transform.definition, transform.formula
    tables = [points] if queries is None else [queries, points]
    has_options = definition.recode or definition.scaling or transform.metric.params.keys() - {"p"}
    if has_options or formula not in (EUCLIDEAN, SQUARES, COSINE):
        return None
    if not all(_is_plain(table, formula) for table in tables):
        return None
    rows = [_centred(table.floats) if definition.centre else table.floats for table in tables]
    if formula != COSINE:
        magnitude = max(table.magnitude for table in tables) ** (1 if formula.root else 2)
        return UnfusedDistances(formula, rows[0], rows[-1], magnitude)
    if min(np.einsum("ij,ij->i", table, table).min() for table in rows) < PLAIN_RANGE[0] ** 2:
        return None
    return UnfusedDistances(Formula(PRODUCT), rows[0], rows[-1], 1)
