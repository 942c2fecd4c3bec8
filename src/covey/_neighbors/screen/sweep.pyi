from covey._metrics.formula import Formula
from covey._neighbors.screen.codes import Codes
from covey._pairs.edges import Edges
from covey._pairs.pairs import Pairs

class Sweep:
    def __init__(
        self, targets: Codes, sources: Codes | None, pairs: Pairs, formula: Formula
    ) -> None: ...

class Within(Sweep):
    def find(self, radius: float, edges: Edges, offset: int = 0) -> None: ...
