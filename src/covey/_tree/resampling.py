"""Running many resamples, with one result on any number of threads."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._linkage.params import Task, square_bytes
from covey._utils.arguments import as_count
from covey._utils.arrays import index_range
from covey._utils.thread_pool import Team

# From a generator and a team to an array of the same shape each time.
Trial: TypeAlias = Callable[[np.random.Generator, Team], NDArray[Any]]

# Each is a step of the progress bar, and keeps a sum of its own.
_MOST_BATCHES = 100
# A trial's rows: as they are drawn, prepared, and packed for the tile.
_BYTES_A_CELL = 32


def summed_trials(
    trial: Trial, n_resamples: int, seed: int, task: Task, cells: int
) -> NDArray[Any]:
    """Each trial has its own generator, and the sums are taken in an order that is fixed.

    Trials run side by side if the task's budget holds a matrix and a table of that many cells for
    each thread, and else in turn, on all the threads.
    """
    count, team = as_count(n_resamples, "n_resamples"), task.team
    as_count(seed, "seed", least=0)

    def of_batch(numbers: NDArray[Any], inner: Team) -> Any:
        total: Any = 0
        for number in numbers:
            total += trial(np.random.default_rng([seed, number]), inner)
            inner.advance(1)
        return total

    batches = np.array_split(index_range(count), min(count, _MOST_BATCHES))
    if task.budget.fits(team.size * (square_bytes(task.n) + _BYTES_A_CELL * cells)):
        return np.asarray(sum(team.side_by_side("resamples", of_batch, batches)))
    total: Any = 0
    team.stage("resamples", count)
    with Team(team.size) as inner:
        for batch in batches:
            total += of_batch(batch, inner)
            team.advance(len(batch))
    return np.asarray(total)
