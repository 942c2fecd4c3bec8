from covey._core.team import Team
from covey._metrics.sparse_coordinates import SparseCoordinates
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.wishes import IndexSearch
from covey._spaces.centres import CentreTable

class SparseSearch(IndexSearch):
    def __init__(
        self, coordinates: SparseCoordinates, team: Team, centres: CentreTable | None = None
    ) -> None: ...

class DynamicSparseSearch(DynamicSearch):
    def __init__(self, search: IndexSearch) -> None: ...
