from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._pairs.grouping import Regions
from covey._pairs.pairs import Pairs

def nearest_in_regions(
    pairs: Pairs, regions: Regions, k: int, team: Team
) -> tuple[Indices, Floats]: ...
