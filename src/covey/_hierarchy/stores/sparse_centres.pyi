from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.stores.clusters import Clusters
from covey._metrics.sparse_coordinates import SparseCoordinates

class SparseCentres(Clusters):
    def __init__(
        self,
        update: int,
        sizes: Floats,
        team: Team,
        coordinates: SparseCoordinates,
        limit: float = ...,
    ) -> None: ...
