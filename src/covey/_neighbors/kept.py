"""KeptIndex: the search of points whose queries come a few at a time, call after call."""

from typing import Any

from covey._data.dataset import Dataset
from covey._neighbors.index import NeighborIndex
from covey._neighbors.registry import index_of, index_to_keep
from covey._utils.arrays import Lists
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# More queries than either of these repay an index that is chosen and built for them.
_FEW_QUERIES, _POINTS_PER_QUERY = 500, 100
# Fewer points are swept in the time that it takes to choose an index.
_MIN_POINTS = 32


def are_few(n_queries: int, n_points: int) -> bool:
    return n_queries < max(_FEW_QUERIES, n_points // _POINTS_PER_QUERY)


class KeptIndex:
    """Calls share only what is built from the points, and never change it, so any threads may
    search at once. A copy or a pickle starts afresh."""

    def __init__(self) -> None:
        self._kind: type[NeighborIndex] | None = None
        self._built: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def nearest(self, dataset: Dataset, k: int, pool: ThreadPool) -> Lists:
        """Each dataset has the same points."""
        budget = Budget.of(None)
        if dataset.shape[1] < _MIN_POINTS:
            return NeighborIndex(dataset, pool, budget).nearest(k)
        self._kind = self._kind or index_to_keep(dataset, pool, budget)
        if self._kind is NeighborIndex:
            return index_of(dataset, pool).nearest(k)
        index = self._kind(dataset, pool, budget)
        index.built = self._built
        return index.nearest(k)
