from covey._distance.metrics.formula import Formula
from covey._distance.metrics.sparse_coordinates import SparseCoordinates, WeighedRows
from covey._distance.pairwise import Pairs
from covey._utils.arrays import Floats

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
