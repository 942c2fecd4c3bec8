from covey._data.centres import CentreTable
from covey._linkage.merging import ClusterStore
from covey._neighbors.dynamic import DynamicSearch
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

class CentreStore(ClusterStore):
    index: DynamicSearch | None
    def __init__(
        self,
        update: int,
        sizes: Floats,
        pool: ThreadPool,
        centres: CentreTable,
        index: DynamicSearch | None = None,
        limit: float = ...,
    ) -> None: ...

class HeapLists(CentreStore):
    def keep_lists(self, others: Indices, keys: Floats) -> None: ...

class EstimatedCentres(CentreStore):
    def __init__(
        self, update: int, sizes: Floats, pool: ThreadPool, centres: CentreTable
    ) -> None: ...
    def costs_of(self, absorbed: Indices) -> Floats: ...
    def sizes_of(self, slots: Indices) -> Floats: ...
