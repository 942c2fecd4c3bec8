from covey._core.arrays import Floats
from covey._core.team import Team
from covey._pairs.pairs import Pairs

def ring_sample(pairs: Pairs, width: int, team: Team) -> Floats: ...
