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
