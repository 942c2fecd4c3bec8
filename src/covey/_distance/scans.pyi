from typing import Any

from numpy.typing import NDArray

from covey._distance.grouping import Grouping, Reduction, Regions
from covey._distance.pairwise import Edges, Pairs
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.thread_pool import Team

def scan_nearest(
    pairs: Pairs, k: int, team: Team, skip_diagonal: bool, symmetric: bool = False
) -> tuple[Indices, Floats]: ...
def nearest_column(
    pairs: Pairs, rows: Indices, columns: Indices, team: Team
) -> tuple[Indices, Floats]: ...
def scan_both_ways(pairs: Pairs, k: int, team: Team) -> list[tuple[Indices, Floats]]: ...
def add_to_lists(
    neighbours: Indices, distances: Floats, rows: Indices, others: Indices, values: Floats
) -> None: ...
def with_copies(
    found: Indices, values: Floats, copies: Indices, starts: Indices, own: Indices | None
) -> tuple[Indices, Floats]: ...
def scan_between(
    pairs: Pairs,
    low: float,
    high: float,
    edges: Edges,
    team: Team,
    skip_diagonal: bool,
    symmetric: bool = False,
    one_in: int = 1,
) -> list[int]: ...
def long_lists(pairs: Pairs, rows: Indices, k: int, team: Team) -> tuple[Indices, Floats]: ...
def nearest_first(graph: Graph, team: Team) -> Graph: ...
def nearest_in_regions(
    pairs: Pairs, regions: Regions, k: int, team: Team
) -> tuple[Indices, Floats]: ...

class GroupPairs(Pairs):
    def __init__(
        self, pairs: Pairs, rows: Grouping, columns: Grouping, reduction: Reduction, team: Team
    ) -> None: ...

def contract(
    pairs: Pairs, grouping: Grouping, reduction: Reduction, matrix: Floats, team: Team
) -> None: ...

class ListedGroupPairs(Pairs):
    def __init__(self, pairs: Pairs, grouping: Grouping, reduction: int) -> None: ...

class MatrixPairs(Pairs):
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
