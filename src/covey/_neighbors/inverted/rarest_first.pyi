from covey._core.arrays import Floats
from covey._core.team import Team
from covey._metrics.sparse_coordinates import SparseCoordinates
from covey._neighbors.wishes import IndexSearch

class SparseSearch(IndexSearch):
    def __init__(
        self, coordinates: SparseCoordinates, team: Team, lightness: Floats | None = None
    ) -> None: ...
