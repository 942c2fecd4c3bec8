from covey._distance.pairwise import Pairs
from covey._linkage.params import Task
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import Team

def follow_chain(
    pairs: Pairs, is_stored: bool, update: int, scale: float, team: Team
) -> tuple[Indices, Indices, Floats]: ...
def grow_from_first(
    pairs: Pairs, is_stored: bool, team: Team
) -> tuple[Indices, Indices, Floats]: ...
def merge_in_cache(pairs: Pairs, are_squares: bool, task: Task) -> Floats: ...
