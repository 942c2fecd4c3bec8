from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.clusters import Clusters
from covey._hierarchy.methods import Update
from covey._proximity.kd_tree import KdTree

class Centres(Clusters):
    def __init__(self, update: Update, sizes: Floats, team: Team, means: Floats) -> None: ...

class SearchedCentres(Centres):
    def __init__(
        self,
        update: Update,
        sizes: Floats,
        tree: KdTree,
        limit: float,
        spread: Floats | None = None,
    ) -> None: ...
