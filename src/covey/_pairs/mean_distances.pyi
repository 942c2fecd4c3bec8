from covey._core.arrays import Floats
from covey._core.team import Team
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs

def mean_distances(pairs: Pairs, grouping: Grouping, team: Team) -> tuple[Floats, Floats]: ...
