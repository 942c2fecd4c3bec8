from covey._core.arrays import Floats
from covey._metrics.formula import Formula
from covey._metrics.table import Definition
from covey._pairs.pairs import Pairs

class GappedPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: Floats,
        columns: Floats,
        weights: Floats | None,
        magnitude: float,
        definition: Definition,
        rescale: float,
        far: float,
    ) -> None: ...
