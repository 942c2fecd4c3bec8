from covey._core.arrays import Floats
from covey._proximity.formula import Formula
from covey._proximity.pairs import Pairs

def condensed_at_once(points: Floats, formula: Formula) -> Floats: ...

class TilePairs(Pairs):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, weights: Floats, magnitude: float = 1
    ) -> None: ...

class GappedPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats,
        magnitude: float,
        *,
        rescale: float,
        centre: bool,
        normalise: bool,
    ) -> None: ...
