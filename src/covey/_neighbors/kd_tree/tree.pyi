from covey._data.centres import CentreTable
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges
from covey._neighbors.dynamic import DynamicSearch
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

class KdTree:
    n: int
    dims: int
    order: Indices
    def __init__(
        self,
        source: Floats,
        pool: ThreadPool,
        rows: Indices | None = None,
        leaf_size: int | None = None,
    ) -> None: ...
    def set_weights(self, lightness: Floats, spread: Floats) -> None: ...

class KdSearch:
    tree: KdTree
    def __init__(self, tree: KdTree, formula: Formula, pool: ThreadPool | None = None) -> None: ...
    def nearest(
        self,
        k: int,
        points: Floats | None = None,
        rows: Indices | None = None,
    ) -> tuple[Indices, Floats]: ...
    def within(
        self,
        radius: float,
        edges: Edges,
        once: bool,
        points: Floats | None = None,
        rows: Indices | None = None,
    ) -> None: ...
    def share_measured(self, k: int, places: Indices | None = None) -> float: ...

class ForeignSearch:
    @property
    def open_places(self) -> Indices: ...
    def __init__(
        self,
        finder: KdSearch,
        limit: float,
        cores: Floats | None = None,
        nearest: Indices | None = None,
    ) -> None: ...
    def nearest(self) -> tuple[Indices, Floats]: ...
    def join(self, successor: Indices) -> None: ...

class DynamicKdSearch(DynamicSearch):
    def __init__(
        self, centres: CentreTable, pool: ThreadPool, search_of: type[KdSearch]
    ) -> None: ...
