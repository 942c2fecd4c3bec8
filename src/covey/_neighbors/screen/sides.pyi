from covey._metrics.formula import Formula
from covey._neighbors.screen.codes import Codes
from covey._pairs.pairs import Pairs

class SidedPairs(Pairs):
    def __init__(
        self, codes: Codes, pairs: Pairs, formula: Formula, low: float, high: float
    ) -> None: ...
