from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.methods import Method
from covey._hierarchy.stores.clusters import Clusters
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs

class Members(Clusters):
    def __init__(
        self, method: Method, sizes: Floats, team: Team, pairs: Pairs, grouping: Grouping
    ) -> None: ...
