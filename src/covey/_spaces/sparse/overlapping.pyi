from covey._metrics.sparse_coordinates import SparseCoordinates
from covey._pairs.pairs import Pairs

class OverlapPairs(Pairs):
    def __init__(self, coordinates: SparseCoordinates, magnitude: float) -> None: ...
