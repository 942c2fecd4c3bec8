"""The engines that work on a matrix, under any method."""

from covey._data.dataset import Dataset
from covey._distance.scans import MatrixDistances
from covey._linkage import plan
from covey._linkage.engines.chain import merge_in_cache
from covey._linkage.merges import Costs, Merges
from covey._linkage.params import BYTES_PER_CLUSTER, LinkageParams, empty_square
from covey._linkage.stores.matrix import MatrixStore
from covey._utils.arrays import Floats


def clusters_on_square(params: LinkageParams, square: Floats, costs: Costs) -> MatrixStore:
    """Clusters that use up a symmetric matrix of our own."""
    pairs = MatrixDistances(square, params.n, symmetric=False)
    return MatrixStore(params.method, params.sizes, params.pool, costs.scale, pairs, square)


def clusters_on_pairs(params: LinkageParams, dataset: Dataset) -> tuple[MatrixStore, Costs]:
    pairs = dataset.pairs()
    costs = Costs.within_range(params.method.squared, pairs.magnitude)
    if plan.fills_matrix(params, dataset):
        square = empty_square(params.n)
        params.index_of(dataset).fill(square)
        return clusters_on_square(params, square, costs), costs
    params.budget.require(
        params.n * (4 * params.n + BYTES_PER_CLUSTER),
        f"{params.method.name} linkage on the distance matrix of {params.n} points",
        "pass points and a standard method with algorithm='auto', which needs no matrix",
    )
    return MatrixStore(params.method, params.sizes, params.pool, costs.scale, pairs), costs


def by_matrix(params: LinkageParams, dataset: Dataset) -> Merges:
    return params.merge_by_heap(*clusters_on_pairs(params, dataset))


def linkage_in_cache(params: LinkageParams, dataset: Dataset) -> Floats:
    """The finished linkage matrix, as making it from a list of merges would double the time."""
    squares = dataset.squares()
    return merge_in_cache(
        dataset.pairs() if squares is None else squares, squares is not None, params
    )
