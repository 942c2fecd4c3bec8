from covey._distance.metrics.formula import Formula
from covey._distance.metrics.sparse_coordinates import SparseCoordinates, WeighedRows
from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats

class OverlapDistances(PairwiseDistances):
    def __init__(self, coordinates: SparseCoordinates, magnitude: float) -> None: ...

class WalkedDistances(PairwiseDistances):
    def __init__(
        self,
        formula: Formula,
        rows: WeighedRows,
        columns: WeighedRows,
        weights: Floats | None,
        total_weight: float,
        magnitude: float,
    ) -> None: ...
