"""Running many resamples, with one result on any number of threads."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._linkage.params import LinkageParams, square_bytes
from covey._utils.arguments import as_count
from covey._utils.arrays import index_range
from covey._utils.thread_pool import ThreadPool

# From a generator and a thread pool to an array of the same shape each time.
Trial: TypeAlias = Callable[[np.random.Generator, ThreadPool], NDArray[Any]]

# Each is a step of the progress bar, and keeps a sum of its own.
_MAX_BATCHES = 100
# A trial's rows: as they are drawn, prepared, and packed for the tile.
_BYTES_PER_CELL = 32


def summed_trials(
    trial: Trial, n_resamples: int, seed: int, params: LinkageParams, cells: int
) -> NDArray[Any]:
    """Each trial has its own generator, and the sums are taken in an order that is fixed.

    Trials run side by side if the budget holds a matrix and a table of that many cells for
    each thread, and else in turn, on all the threads.
    """
    count, pool = as_count(n_resamples, "n_resamples"), params.pool
    as_count(seed, "seed", least=0)

    def of_batch(numbers: NDArray[Any], inner: ThreadPool) -> Any:
        total: Any = 0
        for number in numbers:
            total += trial(np.random.default_rng([seed, number]), inner)
            inner.advance(1)
        return total

    batches = np.array_split(index_range(count), min(count, _MAX_BATCHES))
    if params.budget.fits(pool.size * (square_bytes(params.n) + _BYTES_PER_CELL * cells)):
        return np.asarray(sum(pool.side_by_side("resamples", of_batch, batches)))
    total: Any = 0
    pool.stage("resamples", count)
    with ThreadPool(pool.size) as inner:
        for batch in batches:
            total += of_batch(batch, inner)
            pool.advance(len(batch))
    return np.asarray(total)
