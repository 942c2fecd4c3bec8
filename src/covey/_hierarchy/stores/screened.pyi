from collections.abc import Callable

from covey._core.arrays import Floats, Indices, Mask
from covey._core.team import Team
from covey._core.vectors import Rows, Vectors
from covey._hierarchy.stores.clusters import Clusters
from covey._neighbors.screen.frame import Frame

class Means(Vectors):
    def __init__(self, rows: Rows, origin: Floats) -> None: ...
    def put(self, slots: Indices, unions: Floats) -> None: ...

class ScreenedCentres(Clusters):
    def __init__(
        self,
        update: int,
        sizes: Floats,
        team: Team,
        rows: Rows,
        origin: Floats,
        frame_of: Callable[[Rows], Frame],
    ) -> None: ...
    @property
    def live(self) -> Indices: ...
    @property
    def origin(self) -> Floats: ...
    def state_of(self, slots: Indices) -> tuple[Mask, Floats, Floats, Floats]: ...
    def nearest(self, slots: Indices, k: int) -> tuple[Indices, Floats]: ...
