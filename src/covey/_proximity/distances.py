"""The public functions that return a matrix of distances or similarities."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey._core.arguments import as_real
from covey._core.arrays import Table
from covey._core.memory import Budget
from covey._core.points import as_points
from covey._core.team import Team
from covey._proximity.fill import fill
from covey._proximity.formula import Formula, Term
from covey._proximity.measure import Measure, fit_measure, fit_to_both
from covey._proximity.metric import Metric, MetricLike, as_metric
from covey._proximity.registry import METRICS
from covey._proximity.space import Space
from covey._proximity.tiles import condensed_at_once

# Matrices are post-processed in blocks of this many cells, which stay in cache.
_BLOCK_CELLS = 1 << 16
# Below this much work, setting up would cost more than measuring.
_FEW_FEATURE_PAIRS = 1 << 19
_UNTRANSFORMED: dict[object, Formula] = {
    name: METRICS[name].formula for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev")
}


def _output(
    shape: tuple[int, ...], dtype: DTypeLike, out: NDArray[Any] | None, max_memory: float | None
) -> NDArray[Any]:
    kind, budget = np.dtype(dtype), Budget.of(max_memory)
    if kind not in (np.float64, np.float32):
        raise ValueError(f"dtype must be float64 or float32, not {kind}")
    if out is None:
        budget.require(
            math.prod(shape) * kind.itemsize,
            f"a {kind} matrix of shape {shape}",
            "use dtype=np.float32, a memory map as out=, or proximity_graph for the nearest pairs",
        )
        return np.empty(shape, kind)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape or out.dtype != kind or not (out.flags.carray and out.flags.writeable):
        raise ValueError(
            f"out must be a writable, C-contiguous {kind} array of shape {shape}, "
            f"not {out.dtype} of shape {out.shape}"
        )
    return out


def _fill(space: Space, out: NDArray[Any], team: Team) -> NDArray[Any]:
    if any(np.may_share_memory(out, rows) for rows in (space.points, space.queries)):
        raise ValueError("out overlaps the input; give it memory of its own")
    return fill(space.pairs(), out, team, symmetric=space.queries is None)


def _blocks(matrix: NDArray[Any], team: Team) -> Iterator[NDArray[Any]]:
    cells = matrix.reshape(-1)
    team.stage("similarities", cells.size)
    for start in range(0, cells.size, _BLOCK_CELLS):
        block = cells[start : start + _BLOCK_CELLS]
        yield block
        team.advance(block.size)


def _space_between(X: Table, Y: Table, metric: Metric, team: Team) -> Space:
    queries, points, measure = fit_to_both(X, Y, metric)
    return measure.space(points, team, queries)


def pdist(
    X: Table,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> NDArray[Any]:
    """The distance of each pair of rows, condensed in SciPy's order: (0, 1), (0, 2), ..., (1, 2).

    Parameters
    ----------
    X : a table with a row for each point.
    metric : a name, a `Metric` or a function of two rows; ``params`` are its parameters.
    out : an array to fill, such as a memory map.
    dtype : float64, or float32 to halve the result. The arithmetic is float64 either way.
    max_memory : the bytes that the result may take; by default half of the machine's.
    n_jobs, progress : the threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> covey.pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    metric = as_metric(metric, **params)
    points = as_points(X, allow_gaps=metric.allows_gaps)
    is_plain = (
        out is None
        and max_memory is None
        and n_jobs is None
        and dtype is np.float64
        and not metric.params
    )
    is_small = len(points) * points.values.size <= _FEW_FEATURE_PAIRS and points.is_moderate
    if is_plain and is_small and metric.name in _UNTRANSFORMED:
        return condensed_at_once(points.values, _UNTRANSFORMED[metric.name])
    measure = Measure(metric, points)
    out = _output((math.comb(len(points), 2),), dtype, out, max_memory)
    with Team(n_jobs, progress) as team:
        return _fill(measure.space(points, team), out, team)


def cdist(
    X: Table,
    Y: Table,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> NDArray[Any]:
    """The distance from each row of X to each row of Y. The other arguments are `pdist`'s.

    Two frames have their columns matched by name. Estimated parameters come from both tables.

    >>> covey.cdist([[0, 0]], [[3, 4], [1, 1]], "cityblock")
    array([[7., 2.]])
    """
    with Team(n_jobs, progress) as team:
        space = _space_between(X, Y, as_metric(metric, **params), team)
        return _fill(space, _output(space.shape, dtype, out, max_memory), team)


def distance_matrix(
    X: Table,
    metric: MetricLike = "euclidean",
    *,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> NDArray[Any]:
    """`pdist` as a square matrix: exactly symmetric, and exactly 0 on the diagonal.

    >>> covey.distance_matrix([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    points, _, measure = fit_measure(X, as_metric(metric, **params))
    out = _output((len(points), len(points)), dtype, out, max_memory)
    with Team(n_jobs, progress) as team:
        return _fill(measure.space(points, team), out, team)


def similarity_matrix(
    X: Table,
    metric: MetricLike = "euclidean",
    *,
    scale: float = 1.0,
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **params: Any,
) -> NDArray[Any]:
    """exp(-d / scale) for each pair of rows, within [0, 1]; "sqeuclidean" gives the Gaussian.

    The other arguments are `pdist`'s.

    >>> covey.similarity_matrix([[0], [2]], scale=2).round(3)
    array([[1.   , 0.368],
           [0.368, 1.   ]])
    """
    scale = as_real(scale, "scale", above=0)
    matrix = distance_matrix(
        X, metric, dtype=dtype, max_memory=max_memory, n_jobs=n_jobs, progress=progress, **params
    )
    with Team(n_jobs, progress) as team, np.errstate(over="ignore", under="ignore"):
        for block in _blocks(matrix, team):
            np.exp(np.divide(block, -scale, dtype=np.float64), out=block)
    return matrix


def cosine_similarity(
    X: Table,
    Y: Table | None = None,
    *,
    absolute: bool = False,
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """The cosine of the angle between each row of X and each row of Y (by default X).

    ``absolute=True`` gives its absolute value, within [0, 1]. The other arguments are `pdist`'s.

    >>> covey.cosine_similarity([[1, 0]], [[0, 2], [-3, 0]])
    array([[ 0., -1.]])
    """
    with Team(n_jobs, progress) as team:
        if Y is None:
            points, _, measure = fit_measure(X, Metric("cosine"))
            space = measure.space(points, team)
        else:
            space = _space_between(X, Y, Metric("cosine"), team)
        # Products rather than 1 - distance, so that rows with no feature in common give exactly 0.
        products = replace(space.definition, formula=Formula(Term.PRODUCT))
        matrix = _output(space.shape, dtype, None, max_memory)
        _fill(replace(space, definition=products), matrix, team)
        for block in _blocks(matrix, team):
            np.clip(np.abs(block) if absolute else block, -1, 1, out=block)
    if Y is None:
        np.fill_diagonal(matrix, 1)
    return matrix
