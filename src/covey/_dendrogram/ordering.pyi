from covey._core.arrays import Mask
from covey._core.team import Team
from covey._dendrogram.shape import Shape
from covey._pairs.pairs import Pairs

def optimal_flips(shape: Shape, pairs: Pairs, team: Team) -> Mask: ...
