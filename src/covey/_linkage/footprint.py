"""About how much memory an engine takes for each row, beside any matrix or graph."""

from covey._data.dataset import Dataset, coordinates_of
from covey._linkage.params import BYTES_PER_CLUSTER, LinkageParams
from covey._linkage.plan import Engine, approximate_bytes
from covey._neighbors.registry import index_of

# By engine, for lists and the copies that are made of them.
_LISTED = {Engine.CENTRES: 200, Engine.SPANNING_TREE: 300, Engine.NEIGHBOR_LISTS: 550}
_WITH_UNIONS = Engine.CENTRES, Engine.CONNECTED_CENTRES
# An entry of a sparse row, with its copies in an inverted index.
_BYTES_PER_ENTRY = 60
# An entry of the lists that give the core distances, as it is found and as it is kept.
_BYTES_PER_CORE_ENTRY = 32


def bytes_per_row(params: LinkageParams, dataset: Dataset, engine: Engine) -> float:
    """After a run of these `params`."""
    if params.recall is not None and params.recall.is_used:
        return approximate_bytes(params.method, 1, coordinates_of(dataset).points.shape[1])
    need: float = BYTES_PER_CLUSTER
    index = index_of(dataset, params.pool)
    if (sparse := dataset.sparse_coordinates()) is not None:
        need += _BYTES_PER_ENTRY * len(sparse.points.entries.columns) / params.n
    elif (coordinates := dataset.coordinates()) is not None:
        # Three bytes a feature if they are quantized, and else a float64 copy; and a quarter of the
        # rows may be unions.
        by_feature = (3 if index.is_batched else 8) + 2 * (engine in _WITH_UNIONS)
        need += by_feature * coordinates.points.shape[1]
    if params.density is not None:
        need += _BYTES_PER_CORE_ENTRY * params.density.list_length(params.weights)
    has_lists = engine == Engine.NEIGHBOR_LISTS or not index.is_subquadratic
    return need + has_lists * _LISTED.get(engine, 0)
