from typing import Any

from numpy.typing import NDArray

from covey._distance.grouping import Grouping, Reduction, Regions
from covey._distance.pairwise import Edges, PairwiseDistances
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.thread_pool import ThreadPool

def scan_nearest(
    pairs: PairwiseDistances, k: int, pool: ThreadPool, skip_diagonal: bool, symmetric: bool = False
) -> tuple[Indices, Floats]: ...
def nearest_column(
    pairs: PairwiseDistances, rows: Indices, columns: Indices, pool: ThreadPool
) -> tuple[Indices, Floats]: ...
def scan_both_ways(
    pairs: PairwiseDistances, k: int, pool: ThreadPool
) -> list[tuple[Indices, Floats]]: ...
def add_to_lists(
    neighbors: Indices, distances: Floats, rows: Indices, others: Indices, values: Floats
) -> None: ...
def with_copies(
    found: Indices, values: Floats, copies: Indices, starts: Indices, own: Indices | None
) -> tuple[Indices, Floats]: ...
def scan_between(
    pairs: PairwiseDistances,
    low: float,
    high: float,
    edges: Edges,
    pool: ThreadPool,
    skip_diagonal: bool,
    symmetric: bool,
    one_in: int = 1,
) -> list[int]: ...
def long_lists(
    pairs: PairwiseDistances, rows: Indices, k: int, pool: ThreadPool
) -> tuple[Indices, Floats]: ...
def nearest_first(graph: Graph, pool: ThreadPool) -> Graph: ...
def nearest_in_regions(
    pairs: PairwiseDistances, regions: Regions, k: int, pool: ThreadPool
) -> tuple[Indices, Floats]: ...

class GroupDistances(PairwiseDistances):
    def __init__(
        self,
        pairs: PairwiseDistances,
        rows: Grouping,
        columns: Grouping,
        reduction: Reduction,
        pool: ThreadPool,
    ) -> None: ...

def contract(
    pairs: PairwiseDistances,
    grouping: Grouping,
    reduction: Reduction,
    matrix: Floats,
    pool: ThreadPool,
) -> None: ...

class ListedGroupDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, grouping: Grouping, reduction: int) -> None: ...

class MatrixDistances(PairwiseDistances):
    def __init__(
        self,
        matrix: NDArray[Any],
        n: int,
        symmetric: bool,
        magnitude: float = 1,
        floor: float = ...,
        sign: float = 1,
        shift: float = 0,
    ) -> None: ...
