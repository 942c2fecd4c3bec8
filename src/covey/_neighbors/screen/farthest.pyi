from covey._metrics.formula import Formula
from covey._neighbors.screen.codes import Codes
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs

class FarthestPairs(Pairs):
    def __init__(
        self, codes: Codes, pairs: Pairs, formula: Formula, grouping: Grouping, ceiling: float
    ) -> None: ...
