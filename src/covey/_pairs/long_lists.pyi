from covey._core.arrays import Floats, Indices
from covey._core.graph import Graph
from covey._core.team import Team
from covey._pairs.pairs import Pairs

def long_lists(pairs: Pairs, rows: Indices, k: int, team: Team) -> tuple[Indices, Floats]: ...
def nearest_first(graph: Graph, team: Team) -> Graph: ...
