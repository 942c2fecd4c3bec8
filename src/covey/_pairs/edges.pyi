from typing import Self

from covey._core.graph import Graph
from covey._core.memory import Budget

class Edges:
    def __new__(cls, n_workers: int, budget: Budget) -> Self: ...
    def graph(self, n_rows: int, n_columns: int) -> Graph: ...
