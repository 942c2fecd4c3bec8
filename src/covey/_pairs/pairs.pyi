from numpy.random import Generator

from covey._core.arrays import Floats, Indices
from covey._core.team import Team

class Pairs:
    n_rows: int
    n_columns: int
    magnitude: float
    cost: float
    def at(self, rows: Indices, columns: Indices, team: Team) -> Floats: ...
    def to_random_others(self, rows: Indices, rng: Generator, team: Team) -> Floats: ...

class SubsetPairs(Pairs):
    def __init__(self, pairs: Pairs, rows: Indices, columns: Indices) -> None: ...

class WindowPairs(Pairs):
    def __init__(self, pairs: Pairs, rows: Indices, start: int, stop: int) -> None: ...

def rectangle(pairs: Pairs, rows: Indices, columns: Indices) -> Pairs: ...

class ApartPairs(Pairs):
    def __init__(self, pairs: Pairs, labels: Indices) -> None: ...

class SquaredPairs(Pairs):
    def __init__(self, pairs: Pairs) -> None: ...

class OffsetPairs(Pairs):
    def __init__(self, pairs: Pairs, offsets: Floats) -> None: ...

class ZeroDiagonal(Pairs):
    def __init__(self, pairs: Pairs) -> None: ...
