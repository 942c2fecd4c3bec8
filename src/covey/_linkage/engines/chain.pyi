from covey._distance.pairwise import PairwiseDistances
from covey._linkage.params import LinkageParams
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

def follow_chain(
    pairs: PairwiseDistances, is_stored: bool, update: int, scale: float, pool: ThreadPool
) -> tuple[Indices, Indices, Floats]: ...
def follow_heap(
    pairs: PairwiseDistances, is_stored: bool, update: int, scale: float, pool: ThreadPool
) -> tuple[Indices, Indices, Floats]: ...
def grow_from_first(
    pairs: PairwiseDistances, is_stored: bool, pool: ThreadPool, by_edges: bool = False
) -> tuple[Indices, Indices, Floats]: ...
def merge_in_cache(
    pairs: PairwiseDistances, are_squares: bool, params: LinkageParams
) -> Floats: ...
