from covey._core.arrays import Floats
from covey._pairs.pairs import Pairs

class ClippedPairs(Pairs):
    def __init__(
        self, pairs: Pairs, weights: Floats, low: Floats, high: Floats, offset: Floats
    ) -> None: ...
