from covey._core.arrays import Floats
from covey._core.team import Team
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.pairs import Pairs

class GroupPairs(Pairs):
    def __init__(
        self, pairs: Pairs, rows: Grouping, columns: Grouping, reduction: Reduction, team: Team
    ) -> None: ...

def contract(
    pairs: Pairs, grouping: Grouping, reduction: Reduction, matrix: Floats, team: Team
) -> None: ...

class ListedGroupPairs(Pairs):
    def __init__(self, pairs: Pairs, grouping: Grouping, reduction: int) -> None: ...
