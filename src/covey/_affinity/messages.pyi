from covey._distance.pairwise import PairwiseDistances
from covey._neighbors.index import NeighborIndex
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.thread_pool import ThreadPool

class TooManyMessages(Exception): ...

class Messages:
    n: int
    n_iter: int
    def __init__(self, n: int, pool: ThreadPool) -> None: ...
    def start(self, preference: Floats) -> None: ...
    def iterate(
        self,
        damping: float,
        max_iter: int,
        convergence_iter: int,
        max_changes: int = 0,
        exemplars: list[Indices] | None = None,
    ) -> bool: ...
    def evidence(self) -> Floats: ...

class DenseMessages(Messages):
    def __init__(self, pairs: PairwiseDistances, weights: Floats, pool: ThreadPool) -> None: ...
    def matrices(self) -> tuple[Floats, Floats]: ...

class ImplicitMessages(Messages):
    def __init__(
        self,
        index: NeighborIndex | None,
        weights: Floats,
        pool: ThreadPool,
        max_bytes: float,
        max_stored: float,
    ) -> None: ...
    def store(self, graph: Graph) -> None: ...
    def matrices(self, distances: Floats) -> tuple[Floats, Floats]: ...

class ClippedDistances(PairwiseDistances):
    def __init__(
        self, pairs: PairwiseDistances, weights: Floats, low: Floats, high: Floats, offset: Floats
    ) -> None: ...
