from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._hierarchy.merging import Clusters
from covey._neighbors.dynamic import DynamicSearch
from covey._spaces.centres import CentreTable

class CentreStore(Clusters):
    def __init__(
        self,
        update: int,
        sizes: Floats,
        team: Team,
        centres: CentreTable,
        index: DynamicSearch | None = None,
        limit: float = ...,
    ) -> None: ...

class HeapLists(CentreStore):
    def keep_lists(self, others: Indices, keys: Floats) -> None: ...
