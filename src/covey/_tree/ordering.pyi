from covey._distance.pairwise import Pairs
from covey._tree.shape import Shape
from covey._utils.arrays import Mask
from covey._utils.thread_pool import Team

def optimal_flips(shape: Shape, pairs: Pairs, team: Team) -> Mask: ...
