from covey._neighbors.screen.codes import Codes
from covey._pairs.pairs import Pairs

class CostPairs(Pairs):
    def __init__(self, sources: Codes, targets: Codes) -> None: ...
