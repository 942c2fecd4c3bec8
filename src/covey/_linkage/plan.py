"""The whole choice of engine, in the order in which it is made. docs/performance.md has the table.

Nothing here merges, and no choice depends on the threads or the clock. Each limit is about where
two engines take equally long. Engines break ties differently, so moving a limit changes the tied
trees that cross it.
"""

import math
from enum import Enum, auto

import numpy as np

from covey._data.dataset import Dataset, coordinates_of
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.table import SQUARED
from covey._distance.pairwise import PairwiseDistances
from covey._linkage.methods import Method, Update
from covey._linkage.params import BYTES_PER_CLUSTER, LinkageParams, square_bytes
from covey._linkage.stores.graph import BYTES_PER_NODE
from covey._neighbors.components import LIST_LENGTH, Components
from covey._neighbors.registry import index_of
from covey._utils.graph import Graph
from covey._utils.memory import Budget

# Up to these many points: the square of costs stays in cache; the matrix beats a search; and it
# beats neighbor lists.
_CACHED_POINTS, _MATRIX_POINTS, _UNLISTED_POINTS = 512, 300, 2500
_CACHED_BYTES = square_bytes(_CACHED_POINTS)
# The features of each pair that a search for centres may measure before a matrix is twice as quick.
_FEATURES_IN_ROUNDS, _FEATURES_BY_HEAP = 100, 24
# What "low_memory" may spend on a matrix: about as much as on a point's list and cluster.
_LOW_MEMORY_BYTES_PER_POINT = 1000

# The clusters' matrix costs half a pass. A small one replaces a round of the spanning tree that
# would measure a quarter of the pairs; a large one only a round that would measure them all.
_SMALL_SHARE, _ROUND_FOR_SMALL, _ROUND_FOR_LARGE = 1 / 3, 0.25, 0.99

# Lists that leave this share of the clusters have stalled.
_STALLED_SHARE = 0.7
# Where all the lists hold the same few clusters, a pass makes about one merge for each entry.
# Reading the pairs a row at a time instead takes as long as this many passes.
_MERGES_PER_ENTRY, _HUB_PASSES = 4, 8
# Above these bytes new lists beat the matrix, after just one stall or if they skip far regions.
LARGE_MATRIX = 3e8
# In the units of `PairwiseDistances.cost`: a cell of the matrix; and the cost above which Prim's
# algorithm is quicker by the matrix than a row at a time.
_CELL_COST, _COST_BY_ROWS = 1.5, 0.9

# With more than this share of all pairs close, the engines for all pairs are as quick.
_CLOSE_SHARE = 1 / 700
# A sample would hold one close pair at half of that share. Small inputs afford fewer samples.
_POINTS_PER_SAMPLE, _MAX_SAMPLES = 500, 16
# A search holds both directions, in lists with room to grow; the merges need less.
BYTES_PER_CLOSE_PAIR = 200
# The share of the budget that close pairs may take. The index has the rest.
_CLOSE_BUDGET = 0.6
# A part's rows, and two copies of its centres.
_BYTES_PER_PART_CELL = 24
# Single linkage under connectivity finds the spanning tree if this share of all pairs is connected.
_CONNECTED_SHARE = 1 / 32


class Engine(Enum):
    CLOSE_PAIRS = auto()
    MATRIX = auto()
    SPANNING_TREE = auto()
    CENTRES = auto()
    NEIGHBOR_LISTS = auto()
    # Under connectivity, by the store that gives the edges their costs.
    CONNECTED_CENTRES = auto()
    CONNECTED_SPARSE_CENTRES = auto()
    CONNECTED_MEMBERS = auto()
    CONNECTED_MATRIX = auto()


def chain_bytes(method: Method, n: int) -> float:
    """For SciPy's ties: the unions' rows, should half of the points be in pairs at once."""
    return n * (BYTES_PER_CLUSTER + (0 if method.update == Update.SINGLE else 4 * (n + 64)))


def approximate_bytes(method: Method, n: int, dims: int) -> float:
    """At a recall: a byte a cell and the large unions' rows, and the lists with their clusters."""
    return n * (1.2 * dims + (500 if method.is_extreme else 440))


def affords_scipys_ties(method: Method, n: int, is_stored: bool, budget: Budget) -> bool:
    """Whether the matrix fits too. If not, the adapters leave ties free."""
    return budget.fits(chain_bytes(method, n) + (0 if is_stored else 4 * n * n))


def hopes_for_no_ties(params: LinkageParams, dataset: Dataset) -> bool:
    """Under SciPy's ties, whether to try the engines below before the chain."""
    return params.n > _CACHED_POINTS and not dataset.is_costly and params.algorithm != "matrix"


def chains_on_matrix(params: LinkageParams, pairs: PairwiseDistances) -> bool:
    """Whether to store the pairs first, or to measure each point's row when it is needed."""
    is_slow_by_rows = pairs.cost > _COST_BY_ROWS
    return is_slow_by_rows and affords_scipys_ties(params.method, params.n, False, params.budget)


def tries_cache(params: LinkageParams, dataset: Dataset) -> bool:
    """First: a few points are merged by one kernel, which needs no setting up."""
    return (
        params.n <= _CACHED_POINTS
        and params.algorithm == "auto"
        and params.connectivity is None
        and params.density is None
        and params.method.coefficients is None
        and not dataset.is_costly
        and params.budget.limit >= _CACHED_BYTES
    )


def merges_copies_first(params: LinkageParams) -> bool:
    """Second: equal points that may merge do so at once, and the engine is chosen for the rest."""
    return params.method.is_standard and (params.density is None or params.connectivity is None)


def choose_engine(params: LinkageParams, dataset: Dataset) -> Engine:
    if params.connectivity is not None:
        return connected_engine(params, dataset)
    if params.density is None and has_few_close_pairs(params, dataset):
        return Engine.CLOSE_PAIRS
    return engine_for_all_pairs(params, dataset)


def may_miss_pairs(params: LinkageParams, dataset: Dataset) -> bool:
    """Whether its search is to be at the recall, under an engine that has such a form."""
    if params.recall is None or params.slack is not None or dataset.coordinates() is None:
        return False
    return params.method.is_extreme or (params.method.reducible and _has_centres(params, dataset))


def connected_engine(params: LinkageParams, dataset: Dataset) -> Engine:
    if params.algorithm == "matrix":
        return Engine.CONNECTED_MATRIX
    if _has_centres(params, dataset):
        return Engine.CONNECTED_CENTRES
    if _has_sparse_centres(params, dataset):
        return Engine.CONNECTED_SPARSE_CENTRES
    return Engine.CONNECTED_MATRIX if params.method.reduction is None else Engine.CONNECTED_MEMBERS


def remembers_pairs(params: LinkageParams, engine: Engine) -> bool:
    """Whether costly pairs are to be kept, as the engine may read one again."""
    is_read_once = engine == Engine.MATRIX and params.density is None
    return not is_read_once and params.algorithm != "low_memory"


def max_close_pairs(params: LinkageParams) -> float:
    """Beyond this many, the engines for all pairs are quicker, or these would not fit."""
    spare = _CLOSE_BUDGET * params.budget.limit - BYTES_PER_NODE * params.n
    if params.algorithm == "low_memory":
        spare = min(spare, _LOW_MEMORY_BYTES_PER_POINT * params.n)
    # For DBSCAN they replace the lists of the core distances, and so may be about as many.
    most = (
        _CLOSE_SHARE * params.n / 2
        if params.density is None
        else 2 * params.list_length(LIST_LENGTH)
    )
    return min(most * params.n, spare / BYTES_PER_CLOSE_PAIR)


def has_few_close_pairs(params: LinkageParams, dataset: Dataset) -> bool:
    is_exact = params.max_height < math.inf and params.method.reducible
    if (
        not is_exact
        or params.algorithm == "matrix"
        or params.n <= _UNLISTED_POINTS
        or dataset.is_costly
    ):
        return False
    if params.slack is not None and params.method.update != Update.SINGLE:  # its stores see no ties
        return False
    if not _samples_few(params, dataset.pairs()):
        return False
    # Where a kd-tree prunes, centres and spanning trees are as quick.
    is_searched = params.method.update == Update.SINGLE or _has_centres(params, dataset)
    return params.density is not None or not (is_searched and _is_pruned(params, dataset))


def _samples_few(params: LinkageParams, pairs: PairwiseDistances) -> bool:
    """Whether random pairs show at most half of the most. They come in batches, to end early."""
    most, n, rng, found = max_close_pairs(params), params.n, np.random.default_rng(0), 0
    if most < n:
        return False
    n_samples = min(n // _POINTS_PER_SAMPLE, _MAX_SAMPLES)
    for _ in range(n_samples):
        rows = rng.integers(n, size=max(int(n * n / most), 1))
        sample = pairs.to_random_others(rows, rng, params.pool)
        found += int(np.count_nonzero(sample <= params.radius))
        if found > n_samples:
            return False
    return True


def engine_for_all_pairs(params: LinkageParams, dataset: Dataset) -> Engine:
    method, wants_matrix = params.method, params.algorithm == "matrix"
    may_fill = params.algorithm == "auto" and allows_square(params, params.n)
    if wants_matrix or (may_fill and params.n <= _MATRIX_POINTS):
        return Engine.MATRIX
    if method.update == Update.SINGLE:
        return Engine.SPANNING_TREE
    if _has_centres(params, dataset):
        return Engine.MATRIX if may_fill and _is_search_slow(params, dataset) else Engine.CENTRES
    if _has_sparse_centres(params, dataset):
        return Engine.MATRIX if may_fill and params.n <= _UNLISTED_POINTS else Engine.CENTRES
    if method.reduction is None:
        return Engine.MATRIX
    # Neighbor lists read each pair more than once.
    if may_fill and (params.n <= _UNLISTED_POINTS or dataset.is_costly):
        return Engine.MATRIX
    return Engine.NEIGHBOR_LISTS


def _centres_serve(method: Method, formula: Formula) -> bool:
    """Whether a cluster's weight, mean and spread give its distances."""
    if not (formula.term is SQUARED and method.is_standard):
        return False
    return method.squared if formula.root else method.update in (Update.AVERAGE, Update.WEIGHTED)


def _has_centres(params: LinkageParams, dataset: Dataset) -> bool:
    coordinates = dataset.coordinates()
    return coordinates is not None and _centres_serve(params.method, coordinates.formula)


def _has_sparse_centres(params: LinkageParams, dataset: Dataset) -> bool:
    sparse = dataset.sparse_coordinates()
    return sparse is not None and _centres_serve(params.method, sparse.formula)


def _is_pruned(params: LinkageParams, dataset: Dataset) -> bool:
    return index_of(dataset, params.pool).is_subquadratic


def _is_search_slow(params: LinkageParams, dataset: Dataset) -> bool:
    """Whether searching for centres would take much longer than a small matrix, by a sample."""
    dims = coordinates_of(dataset).points.shape[1]
    most = _FEATURES_IN_ROUNDS if params.method.reducible else _FEATURES_BY_HEAP
    return (
        dims > most
        and params.n <= _UNLISTED_POINTS
        and index_of(dataset, params.pool).share_measured(1) * dims > most
    )


# What follows is asked by the engines as they go.


def allows_part(params: LinkageParams, dataset: Dataset, n_rows: int) -> bool:
    """Whether the rows of a component of the close pairs fit, if they are needed."""
    coordinates = dataset.coordinates()
    if coordinates is None or params.method.is_extreme:
        return True
    need = _BYTES_PER_PART_CELL * n_rows * coordinates.points.shape[1]
    return params.budget.fits(need / (1 - _CLOSE_BUDGET))


def bounds_by_spanning_tree(params: LinkageParams, dataset: Dataset, graph: Graph) -> bool:
    """Whether single linkage under connectivity would measure more than a spanning tree does."""
    if params.method.update != Update.SINGLE or dataset.is_costly:
        return False
    sizes = np.bincount(graph.where(graph.distances <= params.max_height).components())
    return bool(sizes @ sizes > _CONNECTED_SHARE * params.n**2)


def allows_square(params: LinkageParams, n_clusters: int) -> bool:
    """Whether these clusters' matrix fits; under "low_memory", in memory linear in n."""
    need = square_bytes(n_clusters)
    return params.budget.fits(need) and (
        params.algorithm != "low_memory" or need <= _LOW_MEMORY_BYTES_PER_POINT * params.n
    )


def fills_matrix(params: LinkageParams, dataset: Dataset) -> bool:
    """Whether a matrix is measured beforehand. A user's own is read where it lies."""
    return not dataset.is_stored and allows_square(params, params.n)


def leaves_spanning_tree(params: LinkageParams, n_clusters: int, components: Components) -> bool:
    """Whether to finish on the clusters' matrix, which costs one pass over half of the pairs."""
    if n_clusters == params.n or not allows_square(params, n_clusters):
        return False
    is_small = n_clusters < _SMALL_SHARE * params.n
    return components.measures_over(_ROUND_FOR_SMALL if is_small else _ROUND_FOR_LARGE)


def is_stalled(before: int, after: int) -> bool:
    """Whether a set of neighbor lists merged so few clusters that the next must be longer."""
    return after > _STALLED_SHARE * before


def has_hub(before: int, after: int, k: int) -> bool:
    """Whether lists of k, which can be no longer, merged so few that more would take cubic time."""
    return before - after <= _MERGES_PER_ENTRY * k and after > _HUB_PASSES * (before - after)


def _is_matrix_cheaper(params: LinkageParams, dataset: Dataset, n_clusters: int) -> bool:
    """Whether the clusters' matrix would take less time now than after new lists."""
    if square_bytes(n_clusters) > LARGE_MATRIX and _is_pruned(params, dataset):
        return False
    return _CELL_COST * n_clusters**2 < dataset.pairs().cost * params.n**2


def leaves_neighbor_lists(params: LinkageParams, dataset: Dataset, before: int, after: int) -> bool:
    """Whether to finish on the clusters' matrix, now that the lists have run out."""
    if not allows_square(params, after):
        return False
    if _is_matrix_cheaper(params, dataset, after):
        return True
    is_first_pass = before == params.n
    return is_stalled(before, after) and (not is_first_pass or square_bytes(after) <= LARGE_MATRIX)
