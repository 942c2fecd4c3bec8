from covey._distance.grouping import Grouping
from covey._distance.pairwise import PairwiseDistances
from covey._linkage.merging import ClusterStore
from covey._linkage.methods import Method
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

BYTES_PER_ENTRY: int

class NeighborListStore(ClusterStore):
    def __init__(self, inner: ClusterStore, limit: float) -> None: ...
    def within_limit(self) -> Indices: ...
    def waiting(self) -> Indices: ...
    def clear(self) -> None: ...
    def refill(self, slots: Indices, others: Indices, keys: Floats) -> None: ...

class Members(ClusterStore):
    def __init__(
        self,
        method: Method,
        sizes: Floats,
        pool: ThreadPool,
        pairs: PairwiseDistances,
        grouping: Grouping,
    ) -> None: ...
