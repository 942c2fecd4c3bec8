from covey._core.team import Team
from covey._dendrogram.shape import Shape
from covey._pairs.pairs import Pairs

class TreePairs(Pairs):
    def __init__(self, shape: Shape) -> None: ...

def correlation(tree: TreePairs, pairs: Pairs, team: Team) -> float: ...
