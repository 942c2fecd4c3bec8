from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.clusters import Clusters
from covey._hierarchy.methods import Method
from covey._proximity.pairs import Pairs

class RowClusters(Clusters):
    def __init__(
        self,
        method: Method,
        sizes: Floats,
        team: Team,
        scale: float,
        pairs: Pairs,
        own_rows: Floats | None = None,
    ) -> None: ...
