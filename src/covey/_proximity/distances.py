"""The public functions that return a matrix of distances or similarities."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey._data.dataset import Dataset
from covey._data.kinds import fit_metric, fit_to_both
from covey._distance.metrics.metric import Metric, MetricLike, as_metric
from covey._distance.pairwise import fill
from covey._utils.arguments import as_real
from covey._utils.arrays import Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# Matrices are post-processed in blocks of this many cells, which stay in cache.
_BLOCK_CELLS = 1 << 16
_OUTPUT_TYPES = np.dtype(np.float64), np.dtype(np.float32)


def _output(
    dataset: Dataset,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    out: NDArray[Any] | None,
    max_memory: float | None,
) -> NDArray[Any]:
    kind, budget = np.dtype(dtype), Budget.of(max_memory)
    if kind not in _OUTPUT_TYPES:
        raise ValueError(f"dtype must be float64 or float32, not {kind}")
    if out is None:
        if not budget.fits(need := math.prod(shape) * kind.itemsize):
            budget.refuse(
                need,
                f"a {kind} matrix of shape {shape}",
                "use dtype=np.float32, a memory map as out=, or proximity_graph for the nearest "
                "pairs",
            )
        return np.empty(shape, kind)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape or out.dtype != kind or not (out.flags.carray and out.flags.writeable):
        raise ValueError(
            f"out must be a writable, C-contiguous {kind} array of shape {shape}, "
            f"not {out.dtype} of shape {out.shape}"
        )
    if dataset.reads(out):
        raise ValueError("out overlaps the input; give it memory of its own")
    return out


def _blocks(matrix: NDArray[Any], pool: ThreadPool) -> Iterator[NDArray[Any]]:
    cells = matrix.reshape(-1)
    pool.stage("similarities", cells.size)
    for start in range(0, cells.size, _BLOCK_CELLS):
        block = cells[start : start + _BLOCK_CELLS]
        yield block
        pool.advance(block.size)


def _dataset_between(
    X: Table, Y: Table, metric: Metric, pool: ThreadPool, max_memory: float | None
) -> Dataset:
    queries, points, measure = fit_to_both(X, Y, metric, budget=Budget.of(max_memory))
    return measure.dataset(points, pool, queries)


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
    X
        A table with a row for each point.
    metric
        A name, a `Metric` or a function of two rows; ``params`` are its parameters.
    out
        An array to fill, such as a memory map.
    dtype
        Float64, or float32 to halve the result. The arithmetic is float64 either way.
    max_memory
        The bytes that the result may take; by default half of the machine's.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> covey.pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    points, _, measure = fit_metric(X, as_metric(metric, **params), None, Budget.of(max_memory))
    with ThreadPool(n_jobs, progress) as pool:
        dataset = measure.dataset(points, pool)
        out = _output(dataset, (math.comb(len(points), 2),), dtype, out, max_memory)
        return fill(dataset.pairs(), out, pool)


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
    with ThreadPool(n_jobs, progress) as pool:
        dataset = _dataset_between(X, Y, as_metric(metric, **params), pool, max_memory)
        return fill(dataset.pairs(), _output(dataset, dataset.shape, dtype, out, max_memory), pool)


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
    points, _, measure = fit_metric(X, as_metric(metric, **params), None, Budget.of(max_memory))
    with ThreadPool(n_jobs, progress) as pool:
        dataset = measure.dataset(points, pool)
        out = _output(dataset, dataset.shape, dtype, out, max_memory)
        return fill(dataset.pairs(), out, pool, symmetric=True)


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
    with ThreadPool(n_jobs, progress) as pool, np.errstate(over="ignore", under="ignore"):
        for block in _blocks(matrix, pool):
            np.exp(np.divide(block, -scale, dtype=np.float64), out=block)
    return matrix


def cosine_similarity(
    X: Table,
    Y: Table | None = None,
    *,
    absolute: bool = False,
    zero: str = "error",
    dtype: DTypeLike = np.float64,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """The cosine of the angle between each row of X and each row of Y (by default X).

    ``absolute=True`` gives its absolute value, within [0, 1]. With ``zero="far"`` a row of zeros
    is at 0 from every row but its like. The other arguments are `pdist`'s.

    >>> covey.cosine_similarity([[1, 0]], [[0, 2], [-3, 0]])
    array([[ 0., -1.]])
    """
    with ThreadPool(n_jobs, progress) as pool:
        cosine = Metric("cosine", zero=zero)
        if Y is None:
            points, _, measure = fit_metric(X, cosine)
            dataset = measure.dataset(points, pool)
        else:
            dataset = _dataset_between(X, Y, cosine, pool, max_memory)
        matrix = _output(dataset, dataset.shape, dtype, None, max_memory)
        # Products rather than 1 - distance, so that rows with no feature in common give exactly 0.
        fill(dataset.products(), matrix, pool, symmetric=Y is None)
        for block in _blocks(matrix, pool):
            np.clip(np.abs(block) if absolute else block, -1, 1, out=block)
    if Y is None:
        np.fill_diagonal(matrix, 1)
    return matrix
