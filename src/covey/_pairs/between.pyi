from covey._core.team import Team
from covey._pairs.edges import Edges
from covey._pairs.pairs import Pairs

def scan_between(
    pairs: Pairs,
    low: float,
    high: float,
    edges: Edges,
    team: Team,
    skip_diagonal: bool,
    symmetric: bool = False,
    one_in: int = 1,
) -> list[int]: ...
