from covey._core.arrays import Floats
from covey._metrics.formula import Formula
from covey._metrics.sparse_coordinates import SparseCoordinates, WeighedRows
from covey._pairs.pairs import Pairs

class OverlapPairs(Pairs):
    def __init__(self, coordinates: SparseCoordinates, magnitude: float) -> None: ...

class WalkedPairs(Pairs):
    def __init__(
        self,
        formula: Formula,
        rows: WeighedRows,
        columns: WeighedRows,
        weights: Floats | None,
        total_weight: float,
        magnitude: float,
    ) -> None: ...
