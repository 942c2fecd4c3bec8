from covey._core.arrays import Floats, Indices
from covey._core.team import Team

class KdTree:
    n: int
    dims: int
    order: Indices
    def __init__(
        self, source: Floats, team: Team, rows: Indices | None = None, leaf_size: int | None = None
    ) -> None: ...
    def set_ids(self, ids: Indices) -> None: ...
    def set_weights(self, lightness: Floats, spread: Floats) -> None: ...
