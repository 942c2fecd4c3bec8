from covey._core.arrays import Floats
from covey._metrics.formula import Formula
from covey._pairs.pairs import Pairs

class TilePairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats | None = None,
        magnitude: float = 1,
    ) -> None: ...
