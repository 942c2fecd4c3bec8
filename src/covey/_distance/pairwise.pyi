from typing import Any, Self, TypeVar

from numpy.random import Generator
from numpy.typing import NDArray

from covey._distance.grouping import Grouping
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

class PairwiseDistances:
    n_rows: int
    n_columns: int
    magnitude: float
    cost: float
    def at(self, rows: Indices, columns: Indices, pool: ThreadPool) -> Floats: ...
    def to_random_others(self, rows: Indices, rng: Generator, pool: ThreadPool) -> Floats: ...

class SubsetDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, rows: Indices, columns: Indices) -> None: ...

def rectangle(pairs: PairwiseDistances, rows: Indices, columns: Indices) -> PairwiseDistances: ...

class ApartDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, labels: Indices) -> None: ...

class SquaredDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances) -> None: ...

class RootDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, gain: float) -> None: ...

class OffsetDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, offsets: Floats) -> None: ...

class ReachabilityDistances(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances, cores: Floats) -> None: ...

class ZeroDiagonal(PairwiseDistances):
    def __init__(self, pairs: PairwiseDistances) -> None: ...

class Edges:
    def __new__(cls, n_workers: int, budget: Budget) -> Self: ...
    def graph(self, n_rows: int, n_columns: int) -> Graph: ...

_Array = TypeVar("_Array", bound=NDArray[Any])

def fill(
    pairs: PairwiseDistances, out: _Array, pool: ThreadPool, symmetric: bool = False
) -> _Array: ...
def mirror(square: NDArray[Any], pool: ThreadPool) -> None: ...

# Scan is a base class for other kernels, and has no Python interface.

def ring_sample(pairs: PairwiseDistances, width: int, pool: ThreadPool) -> Floats: ...
def within_sums(
    pairs: PairwiseDistances, labels: Indices, n_groups: int, weights: Floats, pool: ThreadPool
) -> Floats: ...
def mean_distances(
    pairs: PairwiseDistances, grouping: Grouping, pool: ThreadPool
) -> tuple[Floats, Floats]: ...
