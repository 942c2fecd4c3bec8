from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._pairs.pairs import Pairs

def within_sums(
    pairs: Pairs, labels: Indices, n_groups: int, weights: Floats, team: Team
) -> Floats: ...
