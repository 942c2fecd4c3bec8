from collections.abc import Sized

from covey._data.centres import CentreTable
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.sparse_coordinates import SparseCoordinates
from covey._distance.pairwise import Edges
from covey._neighbors.dynamic import DynamicSearch
from covey._utils.arrays import Floats, Indices
from covey._utils.compact import BitRows, SparseRows
from covey._utils.thread_pool import ThreadPool

class IndexSearch:
    def __init__(
        self, points: Sized, queries: Sized | None, grain: int, pool: ThreadPool
    ) -> None: ...
    def keep_apart(self, labels: Indices | None) -> None: ...
    def nearest(self, queries: Indices, k: int) -> tuple[Indices, Floats]: ...
    def within(self, radius: float, edges: Edges, once: bool) -> None: ...

def index_bytes(entries: SparseRows) -> float: ...

class SparseSearch(IndexSearch):
    def __init__(
        self, coordinates: SparseCoordinates, pool: ThreadPool, centres: CentreTable | None = None
    ) -> None: ...

class DynamicSparseSearch(DynamicSearch):
    def __init__(self, search: SparseSearch) -> None: ...

class SortedBits:
    def __init__(self, rows: BitRows) -> None: ...

class BitSearch(IndexSearch):
    def __init__(
        self, formula: Formula, points: SortedBits, queries: BitRows | None, pool: ThreadPool
    ) -> None: ...

def nearest_paths(
    postings: SparseRows,
    masses: Floats,
    parents: Indices,
    n_leaves: int,
    rows: SparseRows,
    columns: Indices,
    pool: ThreadPool,
) -> tuple[Indices, Floats]: ...
