"""The whole choice of engine, in the order in which it is made. docs/linkage.md has it as a table.

Nothing here merges, and no choice depends on the threads or the clock. The figures were measured on
the machine and the data of docs/benchmarks.md. Engines break ties differently, so moving a limit
changes the tied trees that cross it.
"""

import math
from enum import Enum, auto

import numpy as np

from covey._data.dataset import Space
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import SQUARED
from covey._distance.pairwise import Pairs
from covey._linkage.methods import Method, Update
from covey._linkage.params import BYTES_A_CLUSTER, Task, square_bytes
from covey._linkage.stores.graph import BYTES_A_NODE
from covey._neighbors.components import Components
from covey._neighbors.registry import index_of
from covey._utils.graph import Graph
from covey._utils.memory import Budget

# Their square of 2 MB stays in cache. Average linkage of 512x8 takes 0.9 ms there, and else 2 ms.
_CACHED_POINTS = 512
_CACHED_BYTES = square_bytes(_CACHED_POINTS)
# Single linkage of 300x8 takes 0.6 ms by the matrix and 1.1 ms by a search; of 512x8, 1.8 and 1.3.
_MATRIX_POINTS = 300
# Average linkage of 1,500x8 takes 13 ms by the matrix and 15 ms by shortlists; of 2,500x8, 32 and
# 13, as they are blobs, which suit the lists best.
_UNLISTED_POINTS = 2500

# The features of each pair that a search for centres may measure, on average, before the matrix is
# more than twice as quick. On 6,000 Gaussian rows the search takes, over the matrix's time:
# under Ward, which merges in rounds, 1.1 at 48 columns, 2.3 at 100 and 6 at 384;
# under centroid, which merges by a heap, 1.8 at 16 columns, 2.4 at 24 and 9 at 48.
_FEATURES_IN_ROUNDS, _FEATURES_BY_HEAP = 100, 24

# What "low_memory" may spend on a matrix: about as much as on a point's shortlist and cluster.
_LOW_MEMORY_BYTES_A_POINT = 1000

# The clusters' matrix costs one pass over half of the pairs, and ends the search. A small one, of
# under a third of the points, replaces a round that would measure a quarter of the pairs; a larger
# one only a round that would measure them all.
_SMALL_SHARE, _ROUND_FOR_SMALL, _ROUND_FOR_LARGE = 1 / 3, 0.25, 0.99

# Lists that leave this share of the clusters have stalled. Those of a spiral leave 0.84, and those
# of 15,000x64 Gaussian rows 0.69.
_STALLED_SHARE = 0.7
# Where all the lists hold the same few clusters, a pass makes about one merge for each entry.
# Reading the pairs a row at a time instead takes as long as this many passes.
_MERGES_AN_ENTRY, _HUB_PASSES = 4, 8
# One stall says little: on a spiral of 20,000 points the next lists leave 820 clusters, in 0.7 s
# against 1.4 to 5 s for the matrix. Below these bytes it makes little odds: 0.08 s against 0.09 s
# on a spiral of 5,000.
_MATRIX_AFTER_ONE_STALL = 3e8
# Above these bytes, new lists that skip far regions beat the matrix: 50,000x8 clumped points take
# 2.1 s against 6.7 s. At a hundredth of them, the lists' further rounds make that 3.7 s.
_MATRIX_AFTER_PRUNED_LISTS = 3e8
# A cell of the matrix, in the units of `Pairs.cost`. It sends those Gaussian rows to the matrix
# after one pass, in 1.8 s against 9 s.
_CELL_COST = 1.5

# The share of all pairs that may be close. With 1/1,000 of those of 20,000 embeddings, single
# linkage takes as long by them as by a spanning tree, and average under cosine as by its centres.
_CLOSE_SHARE = 1 / 700
# A lot of random pairs would hold one close pair at half of that share. Small inputs get fewer
# lots, as the most would add a quarter to single linkage of 2,600 embeddings.
_POINTS_A_LOT, _MOST_LOTS = 500, 16
# A search holds both directions, in lists with room to grow; the merges need less.
BYTES_A_CLOSE_PAIR = 200
# The share of the budget that they may take. A search's codes have the rest.
_CLOSE_BUDGET = 0.6
# A part's rows, and two copies of its centres.
_BYTES_A_PART_CELL = 24
# Single linkage under connectivity finds the spanning tree if this share of all pairs is connected.
_CONNECTED_SHARE = 1 / 32
# In the units of `Pairs.cost`. Prim's algorithm on 15,000x16, which costs 0.6, takes 1 s a row at a
# time and 3 s by the matrix; on 64 columns, which cost 1.8, it takes 5 s and 2.7 s.
_COST_BY_ROWS = 0.9


class Engine(Enum):
    CLOSE_PAIRS = auto()
    MATRIX = auto()
    SPANNING_TREE = auto()
    CENTRES = auto()
    SHORTLISTS = auto()
    # Under connectivity, by the store that gives the edges their costs.
    CONNECTED_CENTRES = auto()
    CONNECTED_SPARSE_CENTRES = auto()
    CONNECTED_MEMBERS = auto()
    CONNECTED_MATRIX = auto()


def chain_bytes(method: Method, n: int) -> float:
    """For SciPy's ties: the unions' rows, should half of the points be in pairs at once."""
    return n * (BYTES_A_CLUSTER + (0 if method.update == Update.SINGLE else 4 * (n + 64)))


def affords_scipys_ties(method: Method, n: int, is_stored: bool, budget: Budget) -> bool:
    """Whether the matrix fits too. If not, the adapters leave ties free."""
    return budget.fits(chain_bytes(method, n) + (0 if is_stored else 4 * n * n))


def hopes_for_no_ties(task: Task, space: Space) -> bool:
    """Under SciPy's ties, whether to try the engines below before the chain."""
    return task.n > _CACHED_POINTS and not space.is_costly and task.algorithm != "matrix"


def chains_on_matrix(task: Task, pairs: Pairs) -> bool:
    """Whether to store the pairs first, or to measure each point's row when it is needed."""
    is_slow_by_rows = pairs.cost > _COST_BY_ROWS
    return is_slow_by_rows and affords_scipys_ties(task.method, task.n, False, task.budget)


def tries_cache(task: Task, space: Space) -> bool:
    """First: a few points are merged by one kernel, which needs no setting up."""
    return (
        task.n <= _CACHED_POINTS
        and task.algorithm == "auto"
        and task.connectivity is None
        and task.method.coefficients is None
        and not space.is_costly
        and task.budget.limit >= _CACHED_BYTES
    )


def pools_copies(task: Task) -> bool:
    """Second: equal points that may merge do so at once, and the engine is chosen for the rest."""
    return task.method.is_standard


def choose_engine(task: Task, space: Space) -> Engine:
    if task.connectivity is not None:
        return connected_engine(task, space)
    if _has_few_close_pairs(task, space):
        return Engine.CLOSE_PAIRS
    return engine_for_all_pairs(task, space)


def connected_engine(task: Task, space: Space) -> Engine:
    if task.algorithm == "matrix":
        return Engine.CONNECTED_MATRIX
    if _has_centres(task, space):
        return Engine.CONNECTED_CENTRES
    if _has_sparse_centres(task, space):
        return Engine.CONNECTED_SPARSE_CENTRES
    return Engine.CONNECTED_MATRIX if task.method.reduction is None else Engine.CONNECTED_MEMBERS


def remembers_pairs(task: Task, engine: Engine) -> bool:
    """Whether costly pairs are to be kept, as the engine may read one again."""
    return engine != Engine.MATRIX and task.algorithm != "low_memory"


def most_close_pairs(task: Task) -> float:
    """Beyond this many, the engines for all pairs are quicker, or these would not fit."""
    spare = _CLOSE_BUDGET * task.budget.limit - BYTES_A_NODE * task.n
    if task.algorithm == "low_memory":
        spare = min(spare, _LOW_MEMORY_BYTES_A_POINT * task.n)
    return min(_CLOSE_SHARE * task.n**2 / 2, spare / BYTES_A_CLOSE_PAIR)


def _has_few_close_pairs(task: Task, space: Space) -> bool:
    is_exact = task.max_height < math.inf and task.method.reducible
    if not is_exact or task.algorithm == "matrix" or task.n <= _UNLISTED_POINTS or space.is_costly:
        return False
    if task.slack is not None and task.method.update != Update.SINGLE:  # its stores see no ties
        return False
    if not _samples_few(task, space.pairs()):
        return False
    # Where a kd-tree prunes, centres and spanning trees are as quick.
    is_searched = task.method.update == Update.SINGLE or _has_centres(task, space)
    return not (is_searched and _is_pruned(task, space))


def _samples_few(task: Task, pairs: Pairs) -> bool:
    """Whether random pairs show at most half of the most. They are drawn in lots, to end early."""
    most, n, rng, found = most_close_pairs(task), task.n, np.random.default_rng(0), 0
    if most < n:
        return False
    lots = min(n // _POINTS_A_LOT, _MOST_LOTS)
    for _ in range(lots):
        rows = rng.integers(n, size=int(n * n / most))
        sample = pairs.to_random_others(rows, rng, task.team)
        found += int(np.count_nonzero(sample <= task.radius))
        if found > lots:
            return False
    return True


def engine_for_all_pairs(task: Task, space: Space) -> Engine:
    method, wants_matrix = task.method, task.algorithm == "matrix"
    may_fill = task.algorithm == "auto" and allows_square(task, task.n)
    if wants_matrix or (may_fill and task.n <= _MATRIX_POINTS):
        return Engine.MATRIX
    if method.update == Update.SINGLE:
        return Engine.SPANNING_TREE
    if _has_centres(task, space):
        return Engine.MATRIX if may_fill and _is_search_slow(task, space) else Engine.CENTRES
    if _has_sparse_centres(task, space):
        return Engine.MATRIX if may_fill and task.n <= _UNLISTED_POINTS else Engine.CENTRES
    if method.reduction is None:
        return Engine.MATRIX
    # Shortlists read each pair more than once.
    if may_fill and (task.n <= _UNLISTED_POINTS or space.is_costly):
        return Engine.MATRIX
    return Engine.SHORTLISTS


def _centres_serve(method: Method, formula: Formula) -> bool:
    """Whether a cluster's weight, mean and spread give its distances."""
    if not (formula.term is SQUARED and method.is_standard):
        return False
    return method.squared if formula.root else method.update in (Update.AVERAGE, Update.WEIGHTED)


def _has_centres(task: Task, space: Space) -> bool:
    coordinates = space.coordinates()
    return coordinates is not None and _centres_serve(task.method, coordinates.formula)


def _has_sparse_centres(task: Task, space: Space) -> bool:
    sparse = space.sparse_coordinates()
    return sparse is not None and _centres_serve(task.method, sparse.formula)


def _is_pruned(task: Task, space: Space) -> bool:
    return index_of(space, task.team).is_subquadratic


def _is_search_slow(task: Task, space: Space) -> bool:
    """Whether searching for centres would take much longer than a small matrix, by a sample."""
    coordinates = space.coordinates()
    assert coordinates is not None
    dims = coordinates.points.shape[1]
    most = _FEATURES_IN_ROUNDS if task.method.reducible else _FEATURES_BY_HEAP
    return (
        dims > most
        and task.n <= _UNLISTED_POINTS
        and index_of(space, task.team).share_measured(1) * dims > most
    )


# What follows is asked by the engines as they go.


def allows_part(task: Task, space: Space, n_rows: int) -> bool:
    """Whether the rows of a component of the close pairs fit, if they are needed."""
    coordinates = space.coordinates()
    if coordinates is None or task.method.is_extreme:
        return True
    need = _BYTES_A_PART_CELL * n_rows * coordinates.points.shape[1]
    return task.budget.fits(need / (1 - _CLOSE_BUDGET))


def finds_exits(task: Task, space: Space, graph: Graph) -> bool:
    """Whether single linkage under connectivity would measure more than a spanning tree does."""
    if task.method.update != Update.SINGLE or space.is_costly:
        return False
    sizes = np.bincount(graph.where(graph.distances <= task.max_height).components())
    return bool(sizes @ sizes > _CONNECTED_SHARE * task.n**2)


def allows_square(task: Task, n_clusters: int) -> bool:
    """Whether these clusters' matrix fits; under "low_memory", in memory linear in n."""
    need = square_bytes(n_clusters)
    return task.budget.fits(need) and (
        task.algorithm != "low_memory" or need <= _LOW_MEMORY_BYTES_A_POINT * task.n
    )


def fills_matrix(task: Task, space: Space) -> bool:
    """Whether a matrix is measured beforehand. A user's own is read where it lies."""
    return not space.is_stored and allows_square(task, task.n)


def leaves_spanning_tree(task: Task, n_clusters: int, components: Components) -> bool:
    """Whether to finish on the clusters' matrix, which costs one pass over half of the pairs."""
    if n_clusters == task.n or not allows_square(task, n_clusters):
        return False
    is_small = n_clusters < _SMALL_SHARE * task.n
    return components.measures_over(_ROUND_FOR_SMALL if is_small else _ROUND_FOR_LARGE)


def is_stalled(before: int, after: int) -> bool:
    """Whether a set of shortlists merged so few clusters that the next must be longer."""
    return after > _STALLED_SHARE * before


def has_hub(before: int, after: int, k: int) -> bool:
    """Whether lists of k, which can be no longer, merged so few that more would take cubic time."""
    return before - after <= _MERGES_AN_ENTRY * k and after > _HUB_PASSES * (before - after)


def _is_matrix_cheaper(task: Task, space: Space, n_clusters: int) -> bool:
    """Whether the clusters' matrix would take less time now than after new lists."""
    if square_bytes(n_clusters) > _MATRIX_AFTER_PRUNED_LISTS and _is_pruned(task, space):
        return False
    return _CELL_COST * n_clusters**2 < space.pairs().cost * task.n**2


def leaves_shortlists(task: Task, space: Space, before: int, after: int) -> bool:
    """Whether to finish on the clusters' matrix, now that the lists have run out."""
    if not allows_square(task, after):
        return False
    if _is_matrix_cheaper(task, space, after):
        return True
    is_first_pass = before == task.n
    return is_stalled(before, after) and (
        not is_first_pass or square_bytes(after) <= _MATRIX_AFTER_ONE_STALL
    )
