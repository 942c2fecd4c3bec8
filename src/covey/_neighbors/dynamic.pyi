from covey._data.centres import CentreTable
from covey._utils.arrays import Floats, Indices

class DynamicSearch:
    def __init__(self, index: object) -> None: ...

class GroupedSearch(DynamicSearch):
    def __init__(
        self,
        whole: DynamicSearch,
        centres: CentreTable | None,
        parts: list[tuple[DynamicSearch, CentreTable | None]],
        members: list[Indices],
        labels: Indices,
        numbers: Indices,
        clearance: Floats,
    ) -> None: ...
