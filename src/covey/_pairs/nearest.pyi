from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._pairs.pairs import Pairs

def scan_nearest(
    pairs: Pairs, k: int, team: Team, skip_diagonal: bool, symmetric: bool = False
) -> tuple[Indices, Floats]: ...
def nearest_column(
    pairs: Pairs, rows: Indices, columns: Indices, team: Team
) -> tuple[Indices, Floats]: ...
def scan_both_ways(pairs: Pairs, k: int, team: Team) -> list[tuple[Indices, Floats]]: ...
def add_to_lists(
    neighbours: Indices, distances: Floats, rows: Indices, others: Indices, values: Floats
) -> None: ...
def with_copies(
    found: Indices, values: Floats, copies: Indices, starts: Indices, own: Indices | None
) -> tuple[Indices, Floats]: ...
