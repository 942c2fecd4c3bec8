from covey._core.arrays import Floats, Indices
from covey._hierarchy.stores.centres import CentreStore

class HeapLists(CentreStore):
    def keep_lists(self, others: Indices, keys: Floats) -> None: ...
