from typing import Any

from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._pairs.pairs import Pairs

class Branches:
    def __init__(self, pairs: Pairs, min_size: float, limits: Any) -> None: ...
    def grow(self, children: Indices, heights: Floats, team: Team) -> None: ...
    def clusters(self) -> tuple[Indices, Indices, Indices]: ...
