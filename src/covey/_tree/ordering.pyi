from covey._distance.pairwise import PairwiseDistances
from covey._tree.shape import Shape
from covey._utils.arrays import Mask
from covey._utils.thread_pool import ThreadPool

def optimal_flips(shape: Shape, pairs: PairwiseDistances, pool: ThreadPool) -> Mask: ...
