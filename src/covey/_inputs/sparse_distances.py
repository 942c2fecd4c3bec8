"""A user's sparse matrix as the stored pairs of a linkage, and what the absent ones count as."""

import math
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from covey._inputs.matrices import NO_NEGATIVES, SIMILARITY_RANGE
from covey._inputs.rounding import (
    ROOT_SHARE,
    SHARE,
    half_rounding,
    largest_finite,
    rounding,
    typical_size,
)
from covey._inputs.sparse import checked_sparse, each_pair_once
from covey._inputs.tables import as_floats
from covey._utils.arguments import as_real
from covey._utils.arrays import Floats, Indices, Mask, Table, contiguous
from covey._utils.graph import Graph
from covey._utils.graph_walks import pairs_once

# A search of rows in eight bits or fewer can give a cosine up to about this.
_COARSELY_ROUNDED = 1.25


class SparseDistances(NamedTuple):
    """An undirected graph of distances, none of them above that of the absent pairs."""

    graph: Graph
    # None if they do not count.
    absent: float | None

    def take(self, rows: Indices) -> "SparseDistances":
        return self._replace(graph=self.graph.take(rows))


class _Entries(NamedTuple):
    """Those off the diagonal, in the user's units, and perhaps in the user's arrays."""

    rows: NDArray[np.integer]
    columns: NDArray[np.integer]
    values: Floats
    argument: str

    def refuse_any(self, is_bad: Mask, rule: str) -> None:
        if is_bad.any():
            at = is_bad.argmax()
            raise ValueError(
                f"{self.argument} holds {self.values[at]} at row {self.rows[at]}, column "
                f"{self.columns[at]}, but {rule}"
            )

    def refuse_unequal(self, row: int, column: int) -> NoReturn:
        there, back = (
            self.values[(self.rows == i) & (self.columns == j)][0]
            for i, j in ((row, column), (column, row))
        )
        raise ValueError(
            f"{self.argument} holds {there} at row {row}, column {column}, but {back} at its "
            "mirror image: it is asymmetric. To keep the closer of the two, pass "
            f"covey.proximity_graph({self.argument}={self.argument}, symmetric=True)"
        )


def _entries_of(matrix: Table, argument: str) -> _Entries:
    checked = checked_sparse(matrix, argument)
    if checked.ndim != 2 or not 0 < checked.shape[0] == checked.shape[1]:
        raise ValueError(
            f"{argument} must be square and have a row, not of shape {checked.shape}; points "
            "go in X"
        )
    stored = each_pair_once(checked, argument).tocoo(copy=False)
    is_pair = stored.row != stored.col
    pairs = slice(None) if is_pair.all() else is_pair
    index = np.int32 if checked.shape[0] < 2**31 else np.int64
    rows, columns = (contiguous(ends[pairs], index) for ends in (stored.row, stored.col))
    return _Entries(rows, columns, as_floats(stored.data[pairs], argument), argument)


def _as_absent(absent: object, are_similarities: bool) -> float | None:
    """As a distance."""
    if absent is None:
        return math.inf
    if isinstance(absent, str):
        if absent != "skip":
            raise ValueError(f"absent must be a number, 'skip' or None, not {absent!r}")
        return None
    if are_similarities:
        return 1 - as_real(absent, "absent", most=1, infinite=True)
    return as_real(absent, "absent", least=0, infinite=True)


def _rounding_within_range(entries: _Entries) -> tuple[float, float]:
    """What is forgiven in a small value, and in the root of a small square, after a check."""
    values = entries.values
    entries.refuse_any(np.isnan(values), "NaN is not allowed; leave out a pair that is not known")
    if entries.argument == "similarities":
        slack, rule = float(rounding(1.0)) + half_rounding(values, 1), SIMILARITY_RANGE
        if largest_finite(values) < _COARSELY_ROUNDED:
            rule += (
                ". If that is rounding, call similarities.data.clip(-1, 1, out=similarities.data)"
            )
        entries.refuse_any(np.abs(values) > 1 + slack, rule)
        return slack, 0.0
    typical = typical_size(values, magnitude := largest_finite(values))
    slack = float(rounding(typical, magnitude)) + half_rounding(values, magnitude)
    entries.refuse_any(values < -slack, NO_NEGATIVES)
    return slack, ROOT_SHARE * typical


def as_sparse_distances(matrix: Table, argument: str, absent: object) -> SparseDistances:
    """A stored zero is a value, the diagonal is ignored, and one direction of a pair is enough."""
    are_similarities = argument == "similarities"
    far, entries = _as_absent(absent, are_similarities), _entries_of(matrix, argument)
    (slack, root), values = _rounding_within_range(entries), entries.values
    if far is not None:
        beyond = far + slack + SHARE * far
        entries.refuse_any(
            values < 1 - beyond if are_similarities else values > beyond,
            f"no stored pair may be farther than absent={absent}; move absent beyond them all, "
            "leave such pairs out, or pass absent='skip'",
        )
    n = matrix.shape[0]
    (starts, columns, cells), unequal = pairs_once(
        n, entries.rows, entries.columns, values, (slack, SHARE, root)
    )
    if unequal is not None:
        entries.refuse_unequal(*unequal)
    if are_similarities:
        np.subtract(1, cells, out=cells)
    return SparseDistances(Graph(starts, columns, cells.clip(0, far, out=cells), n), far)
