from collections.abc import Callable

from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._core.vectors import Rows
from covey._hierarchy.stores.clusters import Clusters
from covey._neighbors.screen.frame import Frame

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
    def nearest(self, slots: Indices, k: int) -> tuple[Indices, Floats]: ...
