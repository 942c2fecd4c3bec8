from covey._core.arrays import Floats
from covey._core.graph import Graph
from covey._core.team import Team
from covey._hierarchy.methods import Update
from covey._hierarchy.stores.adjacent import Adjacent
from covey._spaces.centres import CentreTable

class ConnectedCentres(Adjacent):
    def __init__(
        self,
        update: Update,
        sizes: Floats,
        team: Team,
        table: CentreTable,
        graph: Graph,
        ceiling: float = ...,
    ) -> None: ...
