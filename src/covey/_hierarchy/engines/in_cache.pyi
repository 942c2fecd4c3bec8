from covey._core.arrays import Floats
from covey._hierarchy.task import Task
from covey._pairs.pairs import Pairs

def merge_in_cache(pairs: Pairs, are_squares: bool, task: Task) -> Floats: ...
