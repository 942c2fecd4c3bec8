from covey._data.centres import CentreTable
from covey._linkage.merges import Merges
from covey._linkage.merging import ClusterStore
from covey._linkage.methods import Update
from covey._linkage.stores.neighbor_lists import Members
from covey._utils.arrays import Floats
from covey._utils.graph import Graph
from covey._utils.thread_pool import ThreadPool

BYTES_PER_EDGE: int
BYTES_PER_NODE: int

class GraphStore(ClusterStore):
    def __init__(
        self, update: Update, sizes: Floats, pool: ThreadPool, graph: Graph, ceiling: float = ...
    ) -> None: ...

class AbsentSkipped(GraphStore):
    def __init__(self, update: Update, sizes: Floats, pool: ThreadPool, graph: Graph) -> None: ...

class AbsentForbidden(GraphStore):
    def __init__(self, update: Update, sizes: Floats, pool: ThreadPool, graph: Graph) -> None: ...

class AbsentFilled(GraphStore):
    def __init__(
        self, update: Update, sizes: Floats, pool: ThreadPool, graph: Graph, absent: float
    ) -> None: ...

class ConnectedStore(GraphStore):
    def __init__(self, inner: ClusterStore, graph: Graph, ceiling: float = ...) -> None: ...

class ConnectedCentres(GraphStore):
    def __init__(
        self,
        update: Update,
        sizes: Floats,
        pool: ThreadPool,
        table: CentreTable,
        graph: Graph,
        ceiling: float = ...,
    ) -> None: ...

class OutgoingEdges:
    def __init__(self, n: int, merges: Merges, beyond: float) -> None: ...

class ConnectedMembers(GraphStore):
    def __init__(
        self,
        members: Members,
        graph: Graph,
        ceiling: float = ...,
        outgoing: OutgoingEdges | None = None,
    ) -> None: ...
