from covey._distance.pairwise import Pairs
from covey._linkage.merging import Clusters
from covey._linkage.methods import Method
from covey._utils.arrays import Floats
from covey._utils.thread_pool import Team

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
