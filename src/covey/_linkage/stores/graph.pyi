from covey._data.centres import CentreTable
from covey._linkage.merges import Merges
from covey._linkage.merging import Clusters
from covey._linkage.methods import Update
from covey._linkage.stores.neighbor_lists import Members
from covey._utils.arrays import Floats
from covey._utils.graph import Graph
from covey._utils.thread_pool import Team

BYTES_AN_EDGE: int
BYTES_A_NODE: int

class Adjacent(Clusters):
    def __init__(
        self, update: Update, sizes: Floats, team: Team, graph: Graph, ceiling: float = ...
    ) -> None: ...

class AbsentSkipped(Adjacent):
    def __init__(self, update: Update, sizes: Floats, team: Team, graph: Graph) -> None: ...

class AbsentForbidden(Adjacent):
    def __init__(self, update: Update, sizes: Floats, team: Team, graph: Graph) -> None: ...

class AbsentFilled(Adjacent):
    def __init__(
        self, update: Update, sizes: Floats, team: Team, graph: Graph, absent: float
    ) -> None: ...

class Connected(Adjacent):
    def __init__(self, inner: Clusters, graph: Graph, ceiling: float = ...) -> None: ...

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

class Exits:
    def __init__(self, n: int, merges: Merges, beyond: float) -> None: ...

class ConnectedMembers(Adjacent):
    def __init__(
        self, members: Members, graph: Graph, ceiling: float = ..., exits: Exits | None = None
    ) -> None: ...
