from covey._core.arrays import Floats
from covey._metrics.formula import Formula
from covey._pairs.pairs import Pairs
from covey._spaces.mixed.space import ScaledColumns

class GowerPairs(Pairs):
    def __init__(
        self, formula: Formula, rows: Floats, columns: Floats, scaled: ScaledColumns
    ) -> None: ...
