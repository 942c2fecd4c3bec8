from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._hierarchy.methods import Update
from covey._hierarchy.stores.clusters import Clusters

class SearchedCentres(Clusters):
    @property
    def order(self) -> Indices: ...
    def __init__(
        self,
        update: Update,
        sizes: Floats,
        team: Team,
        means: Floats,
        limit: float,
        spread: Floats | None = None,
    ) -> None: ...
