from covey._core.arrays import Floats
from covey._core.vectors import Rows
from covey._metrics.formula import Formula
from covey._pairs.pairs import Pairs

class VectorPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Rows,
        columns: Rows,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...
