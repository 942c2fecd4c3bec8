"""The indexes, and the choice among them.

It rests on the shape and on a sample, never on the threads or the type of the table.
"""

from covey._data.dataset import Dataset
from covey._neighbors.cells.index import CellIndex
from covey._neighbors.compact.index import BitIndex, InvertedIndex
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.quantized.far_groups import FarGroupsIndex
from covey._neighbors.quantized.index import FewPointsIndex, QuantizedIndex, is_quantizable
from covey._neighbors.recall import Recall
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


def index_of(
    dataset: Dataset, pool: ThreadPool, budget: Budget | None = None, recall: Recall | None = None
) -> NeighborIndex:
    """Nothing is built until it is searched. It is exact, unless a recall is given."""
    budget = budget or Budget.of(None)
    if recall is not None and not dataset.has_queries and is_quantizable(dataset):
        return CellIndex(dataset, pool, budget, recall, index_of)
    kind = next(kind for kind in INDEXES if kind.suits(dataset, pool, budget))
    return kind(dataset, pool, budget)


def index_to_keep(dataset: Dataset, pool: ThreadPool, budget: Budget) -> type[NeighborIndex]:
    """For a few queries at a time. It is the base class if nothing is worth keeping."""
    for kind in INDEXES:
        if kind.suits_few_queries(dataset, pool, budget):
            return kind
        if kind.suits(dataset, pool, budget):
            break
    return NeighborIndex
