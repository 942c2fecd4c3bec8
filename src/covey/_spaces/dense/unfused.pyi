from covey._core.arrays import Floats
from covey._metrics.formula import Formula
from covey._pairs.pairs import Pairs

class UnfusedPairs(Pairs):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, magnitude: float
    ) -> None: ...
