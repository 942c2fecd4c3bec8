from typing import Self

from covey._core.arrays import Floats, Indices
from covey._core.memory import Budget

class Edges:
    def __new__(cls, n_workers: int, budget: Budget) -> Self: ...
    def by_row(self, n_rows: int) -> tuple[Indices, Indices, Floats]: ...
