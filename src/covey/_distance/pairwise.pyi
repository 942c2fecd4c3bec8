from typing import Any, Self, TypeVar

from numpy.random import Generator
from numpy.typing import NDArray

from covey._distance.grouping import Grouping
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team

class Pairs:
    n_rows: int
    n_columns: int
    magnitude: float
    cost: float
    def at(self, rows: Indices, columns: Indices, team: Team) -> Floats: ...
    def to_random_others(self, rows: Indices, rng: Generator, team: Team) -> Floats: ...

class SubsetPairs(Pairs):
    def __init__(self, pairs: Pairs, rows: Indices, columns: Indices) -> None: ...

def rectangle(pairs: Pairs, rows: Indices, columns: Indices) -> Pairs: ...

class ApartPairs(Pairs):
    def __init__(self, pairs: Pairs, labels: Indices) -> None: ...

class SquaredPairs(Pairs):
    def __init__(self, pairs: Pairs) -> None: ...

class ChordPairs(Pairs):
    def __init__(self, pairs: Pairs) -> None: ...

class OffsetPairs(Pairs):
    def __init__(self, pairs: Pairs, offsets: Floats) -> None: ...

class ZeroDiagonal(Pairs):
    def __init__(self, pairs: Pairs) -> None: ...

class Edges:
    def __new__(cls, n_workers: int, budget: Budget) -> Self: ...
    def graph(self, n_rows: int, n_columns: int) -> Graph: ...

_Array = TypeVar("_Array", bound=NDArray[Any])

def fill(pairs: Pairs, out: _Array, team: Team, symmetric: bool = False) -> _Array: ...
def mirror(square: NDArray[Any], team: Team) -> None: ...

# Scan is a base class for other kernels, and has no Python interface.

def ring_sample(pairs: Pairs, width: int, team: Team) -> Floats: ...
def within_sums(
    pairs: Pairs, labels: Indices, n_groups: int, weights: Floats, team: Team
) -> Floats: ...
def mean_distances(pairs: Pairs, grouping: Grouping, team: Team) -> tuple[Floats, Floats]: ...
