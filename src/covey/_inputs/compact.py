"""Points that stay sparse, or stay packed as bits."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.bits import Bits, checked_bits
from covey._inputs.labelled import Labelled, labelled
from covey._inputs.points import PointSet, as_stored, checked_points, require_table
from covey._inputs.sparse import checked_sparse, is_sparse, summed_entries
from covey._inputs.tables import as_numbers
from covey._utils.arrays import Floats, Indices, Mask, Table, index_zeros
from covey._utils.compact import BitRows, CompactRows, SparseRows
from covey._utils.memory import Budget
from covey._utils.origin import exact_origin
from covey._utils.saving import saved_as
from covey._utils.vectors import Rows, is_ready, magnitudes, widened

# Up to this many cells, 2 MB, a table is treated as its dense copy is, to the last bit and tie.
SMALL_CELLS = 1 << 18


@saved_as("compact_points")
@dataclass
class CompactPoints(PointSet):
    """Its `values` are `CompactRows`."""

    values: CompactRows

    def _check_values(self) -> None:
        self._check_cells(self.stored[None])

    @property
    def is_small(self) -> bool:
        return len(self) * self.layout.count <= SMALL_CELLS

    def is_sparser(self, share: float) -> bool:
        is_large = isinstance(self.values, SparseRows) and not self.is_small
        return is_large and len(self.stored) < share * len(self) * self.layout.count

    def require_dense(self, budget: Budget, purpose: str, copies: int = 1) -> None:
        budget.require(
            8 * copies * len(self) * self.layout.count,
            f"{self.argument} is too large to make dense: {purpose}",
            "reduce its dimensions first",
        )

    @property
    def floats(self) -> Floats:
        self.require_dense(Budget.of(None), "a copy")
        return widened(self.rows)

    @property
    def rows(self) -> Rows:
        return self.values.vectors()

    @property
    def stored(self) -> NDArray[Any]:
        return self.values.values if isinstance(self.values, SparseRows) else np.ones(1)

    def place_of(self, is_found: Mask) -> tuple[int, int]:
        entries, at = SparseRows.of(self.values), is_found.argmax()
        return int(entries.rows[at]), int(entries.columns[at])

    def copy(self) -> PointSet:
        return self

    def first_copies(self) -> Indices:
        return self.values.first_copies()

    def _offsets(self) -> tuple[Indices, Floats]:
        """A column with a 0 has none, so only those of the first row can."""
        columns = SparseRows.of(self.values.take(index_zeros(1))).columns
        offsets = exact_origin(self.with_columns(columns).rows) if len(columns) else np.empty(0)
        return columns, offsets

    def origin(self) -> Floats:
        (columns, offsets), origin = self._offsets(), np.zeros(self.layout.count)
        origin[columns] = offsets
        return origin

    @property
    def has_offset(self) -> bool:
        return bool(self._offsets()[1].any())

    def means(
        self, labels: Indices, count: int, weights: Floats, origin: Floats | None = None
    ) -> PointSet:
        if self.is_small or self.has_gaps:
            dense = PointSet(self.floats, None, self.columns, self.argument, self.has_gaps)
            return dense.means(labels, count, weights, origin)
        rows = np.flatnonzero(labels >= 0)
        groups, weights = labels[rows], np.ldexp(weights, -math.frexp(weights.sum())[1])[rows]
        sums = SparseRows.of(self.values).take(rows).group_sums(groups, count, weights)
        means = sums.with_values(sums.values / np.bincount(groups, weights)[sums.rows])
        return replace(self, values=means, names=None)


def _sparse_rows(X: Table, name: str) -> SparseRows:
    matrix = summed_entries(checked_sparse(X, name))
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return SparseRows.of_entries(rows, matrix.indices, as_numbers(matrix.data, name), matrix.shape)


def as_numeric_points(X: Table, name: str, allow_gaps: bool, allow_empty: bool) -> PointSet:
    """Any table of numbers. Sparse rows stay so, and booleans are packed."""
    given = X if type(X) is Labelled else labelled(X)
    if is_ready(table := given.values):
        return checked_points(given, table, name, allow_gaps, allow_empty)
    if not (is_sparse(table) or isinstance(table, Bits)):
        table = as_numbers(table, name)
        if table.dtype != bool:
            return checked_points(given, as_stored(table), name, allow_gaps, allow_empty)
    require_table(table.shape, name, allow_empty)
    if not is_sparse(table):
        bits = checked_bits(table) if isinstance(table, Bits) else BitRows.of(table)
        return CompactPoints(bits, given.names, given.columns, name)
    rows = _sparse_rows(table, name)
    _, largest, has_gaps = magnitudes(rows.values[None])
    points = CompactPoints(rows, given.names, given.columns, name, has_gaps, largest)
    points.require_finite(allow_gaps)
    return points
