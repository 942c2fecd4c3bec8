from covey._core.arrays import Floats, Indices
from covey._metrics.formula import Formula
from covey._neighbors.kd.tree import KdTree
from covey._pairs.edges import Edges

class KdSearch:
    tree: KdTree
    def __init__(self, tree: KdTree, formula: Formula) -> None: ...
    def nearest(
        self,
        k: int,
        points: Floats | None = None,
        rows: Indices | None = None,
    ) -> tuple[Indices, Floats]: ...
    def within(
        self,
        radius: float,
        edges: Edges,
        once: bool,
        points: Floats | None = None,
        rows: Indices | None = None,
    ) -> None: ...
    def share_measured(self, k: int, places: Indices | None = None) -> float: ...
