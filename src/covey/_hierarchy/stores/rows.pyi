from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.merging import Clusters
from covey._hierarchy.methods import Method
from covey._pairs.pairs import Pairs

class OutOfRows(Exception): ...

class RowClusters(Clusters):
    def __init__(
        self,
        method: Method,
        sizes: Floats,
        team: Team,
        scale: float,
        pairs: Pairs,
        own_rows: Floats | None = None,
        most_rows: int | None = None,
    ) -> None: ...
