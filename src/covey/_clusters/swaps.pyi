from covey._distance.pairwise import PairwiseDistances
from covey._utils.arrays import Floats, Indices
from covey._utils.thread_pool import ThreadPool

def best_swaps(
    pairs: PairwiseDistances,
    candidates: Indices,
    labels: Indices,
    first: Floats,
    second: Floats,
    weights: Floats,
    n_medoids: int,
    pool: ThreadPool,
) -> tuple[Indices, Floats]: ...
