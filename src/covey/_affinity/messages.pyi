from covey._distance.pairwise import Pairs
from covey._neighbors.index import NeighborIndex
from covey._utils.arrays import Floats
from covey._utils.graph import Graph
from covey._utils.thread_pool import Team

class TooManyMessages(Exception): ...

def padded(n: int) -> int: ...

class Messages:
    n: int
    n_iter: int
    def __init__(self, n: int, team: Team) -> None: ...
    def start(self, preference: Floats) -> None: ...
    def iterate(
        self, damping: float, max_iter: int, convergence_iter: int, most_changes: int = 0
    ) -> bool: ...
    def evidence(self) -> Floats: ...

class DenseMessages(Messages):
    def __init__(self, pairs: Pairs, weights: Floats, team: Team) -> None: ...
    def matrices(self) -> tuple[Floats, Floats]: ...

class ImplicitMessages(Messages):
    def __init__(
        self,
        index: NeighborIndex | None,
        weights: Floats,
        team: Team,
        most_bytes: float,
        most_awake: float,
    ) -> None: ...
    def store(self, graph: Graph) -> None: ...
    def matrices(self, distances: Floats) -> tuple[Floats, Floats]: ...

class ClippedPairs(Pairs):
    def __init__(
        self, pairs: Pairs, weights: Floats, low: Floats, high: Floats, offset: Floats
    ) -> None: ...
