"""Which calls covey can answer as SciPy would.

Whatever raises one of `UNMATCHED`, here or in covey's own checks, is left to SciPy, which then
gives its own result, NaN, warning or error.
"""

import math
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey._data.kinds import NumericMetric
from covey._data.precomputed import PrecomputedDataset
from covey._data.ranges import PLAIN_RANGE
from covey._distance.metrics.metric import Metric, as_metric
from covey._distance.metrics.table import CANONICAL_NAMES, METRICS
from covey._distance.pairwise import PairwiseDistances, fill
from covey._inputs.matrices import Matrix, as_matrix
from covey._inputs.points import PointSet, as_points
from covey._tree.shape import Shape
from covey._utils.arguments import require
from covey._utils.arrays import Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

UNMATCHED = (TypeError, ValueError)
NO_GAIN = "the original is as quick for so few rows"
# Under these, checking and packing the rows takes longer than SciPy's `cdist` does.
_MIN_SIDE, _MIN_PAIRS = 64, 100_000


class Counterpart(NamedTuple):
    """How one of SciPy's metrics relates to covey's of that name."""

    options: tuple[str, ...] = ("w",)
    # Without options, `FittedMetric.scipys_pairs` has its last bit.
    rounds_alike: bool = True
    # It divides 0 by 0 for two rows of zeros, where covey gives 0.
    fails_on_zeros: bool = False


_COUNTERPARTS = {
    "braycurtis": Counterpart(fails_on_zeros=True),
    "canberra": Counterpart(),
    "chebyshev": Counterpart(),
    "cityblock": Counterpart(),
    "correlation": Counterpart(),
    "cosine": Counterpart(),
    "dice": Counterpart(fails_on_zeros=True),
    "euclidean": Counterpart(),
    "hamming": Counterpart(),
    "jaccard": Counterpart(),
    "jensenshannon": Counterpart((), rounds_alike=False),
    "mahalanobis": Counterpart(("VI",), rounds_alike=False),
    "minkowski": Counterpart(("p", "w")),
    "rogerstanimoto": Counterpart(),
    "russellrao": Counterpart(),
    "seuclidean": Counterpart(("V",), rounds_alike=False),
    "sokalsneath": Counterpart(fails_on_zeros=True),
    "sqeuclidean": Counterpart(),
    "yule": Counterpart(),
}
_NOT_SCIPYS_ALIASES = ("l1", "l2", "manhattan")


def as_array(table: Table) -> NDArray[Any]:
    """Of real numbers that float64 holds. As in SciPy, a frame's names play no part."""
    if type(table) is not np.ndarray:
        keeps_type = "SCIPY_ARRAY_API" in os.environ
        require(not keeps_type and not np.ma.isMaskedArray(table), "the input is no plain array")
        table = np.asarray(table)
    require(table.dtype.kind in "biuf" and table.itemsize <= 8, "the input holds no plain numbers")
    return table  # type: ignore[no-any-return]


def as_points_or_distances(y: Table) -> NDArray[Any]:
    """Two rows or more, or one dimension; and nothing that SciPy warns may be a square matrix."""
    values = as_array(y)
    require(values.ndim == 1 or (values.ndim == 2 and len(values) > 1), "y has the wrong shape")
    if values.ndim == 2 and values.shape[0] == values.shape[1]:
        is_hollow = np.allclose(values.diagonal(), 0) and values.min() >= 0
        require(not (is_hollow and np.allclose(values, values.T)), "y looks like distances")
    return values


def as_condensed(y: Table, pool: ThreadPool) -> Matrix:
    matrix = as_matrix(as_array(y), "y", pool)
    require(matrix.values.ndim == 1 and matrix.n > 1, "y is no condensed matrix")
    size = max(-matrix.least, matrix.greatest)
    is_plain = not size or PLAIN_RANGE[0] < size < PLAIN_RANGE[1]
    require(is_plain, "y is infinite, or could overflow or underflow")
    return matrix


def stored_pairs(y: Table, n: int, pool: ThreadPool) -> PairwiseDistances:
    matrix = as_condensed(y, pool)
    require(matrix.n == n, "y is for another number of leaves")
    return PrecomputedDataset.of(matrix, is_symmetric=True).pairs()


def as_tree(Z: Table) -> Shape:
    values = as_array(Z)
    shape = Shape.of(values, "Z")
    is_sound = values.dtype == np.float64 and shape.n > 1 and shape.peaks.max() < math.inf
    require(is_sound and np.array_equal(values[:, 3], shape.counts[shape.n :]), "Z is not sound")
    return shape


def scipys_metric(metric: object, options: dict[str, Any]) -> Metric:
    alias = metric.lower() if isinstance(metric, str) else ""
    name = CANONICAL_NAMES.get(alias, "")
    if name not in _COUNTERPARTS or alias in _NOT_SCIPYS_ALIASES:
        raise ValueError(f"the metric is {repr(metric) if alias else 'a function'}")
    for key, value in options.items():
        is_plain = isinstance(value, int | float if key == "p" else np.ndarray | None)
        require(key in _COUNTERPARTS[name].options and is_plain, f"{key} is not matched")
    return as_metric(name, **options)


def rounds_alike(metric: Metric) -> bool:
    is_plain = metric.params.get("w") is None and metric.params.get("p", 2) in (1, 2, math.inf)
    return is_plain and _COUNTERPARTS[str(metric.name)].rounds_alike


def require_many_pairs(XA: Table, XB: Table) -> None:
    m, n = (table.shape[0] if getattr(table, "shape", ()) else len(table) for table in (XA, XB))
    require(min(m, n) >= _MIN_SIDE and m * n >= _MIN_PAIRS, NO_GAIN)


def _checked(table: NDArray[Any], metric: Metric) -> PointSet:
    name, term = str(metric.name), METRICS[str(metric.name)].formula_for(metric.params).term
    points = as_points(table)
    magnitude = points.magnitude
    require(PLAIN_RANGE[0] < magnitude < PLAIN_RANGE[1], "X could overflow or underflow")
    require(not term.is_counted or points.is_binary, f"{name} needs X to hold 0 and 1 alone")
    if _COUNTERPARTS[name].fails_on_zeros:
        counted = table if "w" not in metric.params else table * metric.params["w"]
        require(counted.any(axis=1).all(), f"{name} is undefined for the rows of zeros in X")
    return points


class Measured(NamedTuple):
    """Checked tables, with one of SciPy's metrics fitted to them."""

    measure: NumericMetric
    points: PointSet
    queries: PointSet | None

    @classmethod
    def of(cls, X: Table, Y: Table | None, metric: Metric) -> "Measured":
        """Distances run from Y to X, if there is a Y."""
        points = both = _checked(as_array(X), metric)
        queries = None if Y is None else _checked(as_array(Y), metric)
        if queries is not None:
            both = queries.aligned(points.layout).followed_by(points)
        return cls(NumericMetric.fitted(metric, both, None, Budget.of(None)), points, queries)

    def pairs(self, pool: ThreadPool) -> PairwiseDistances:
        return self.measure.scipys_pairs(self.points, pool, self.queries)

    def distances(self, out: Any) -> Any:
        """Condensed, or a row for each query."""
        n = len(self.points)
        shape = (math.comb(n, 2),) if self.queries is None else (len(self.queries), n)
        if out is None:
            out = np.empty(shape)
        else:
            suits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.float64
            require(suits and out.flags.carray and out.flags.writeable, "out does not suit")
            read = (table.values for table in (self.points, self.queries) if table is not None)
            require(not any(np.may_share_memory(out, values) for values in read), "out is in use")
        with ThreadPool() as pool:
            return fill(self.pairs(pool), out, pool)
