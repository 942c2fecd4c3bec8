from covey._core.arrays import Floats, Indices
from covey._neighbors.screen.sweep import Sweep

class Settling(Sweep):
    def nearest(self, queries: Indices, ceilings: Floats, k: int) -> tuple[Indices, Floats]: ...
