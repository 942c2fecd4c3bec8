from covey._core.arrays import Floats, Indices
from covey._hierarchy.stores.screened import ScreenedCentres

class HeapCentres(ScreenedCentres):
    def keep_lists(self, others: Indices, keys: Floats) -> None: ...
