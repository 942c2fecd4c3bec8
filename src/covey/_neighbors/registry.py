"""The indexes, and the choice among them.

It rests on the shape and on a sample, never on the threads or the type of the table.
"""

from covey._data.dataset import Dataset
from covey._neighbors.compact.index import BitIndex, InvertedIndex
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.quantized.far_groups import FarGroupsIndex
from covey._neighbors.quantized.index import FewPointsIndex, QuantizedIndex
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# The first that suits is taken.
INDEXES: list[type[NeighborIndex]] = [
    FewPointsIndex,
    FarGroupsIndex,
    QuantizedIndex,
    KdTreeIndex,
    InvertedIndex,
    BitIndex,
    NeighborIndex,
]


def index_of(dataset: Dataset, pool: ThreadPool, budget: Budget | None = None) -> NeighborIndex:
    """Nothing is built until it is searched."""
    budget = budget or Budget.of(None)
    return next(kind for kind in INDEXES if kind.suits(dataset, pool, budget))(
        dataset, pool, budget
    )
