from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._hierarchy.task import Task
from covey._pairs.pairs import Pairs

def follow_chain(
    pairs: Pairs, is_stored: bool, update: int, scale: float, team: Team
) -> tuple[Indices, Indices, Floats]: ...
def grow_from_first(
    pairs: Pairs, is_stored: bool, team: Team
) -> tuple[Indices, Indices, Floats]: ...
def merge_in_cache(pairs: Pairs, are_squares: bool, task: Task) -> Floats: ...
