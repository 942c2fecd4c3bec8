"""The rows of compare.py."""

from .affinity import affinity_rows
from .birch import birch_rows
from .drop_in import drop_in_rows
from .embeddings import embedding_rows
from .explaining import explaining_rows
from .graphs import connectivity_rows, graph_rows, threshold_rows
from .hierarchy import image_row, linkage_rows, small_call_rows, tree_rows, unfriendly_rows
from .kinds import kind_rows
from .on_dask import dask_rows
from .proximity import distance_rows, neighbor_rows
from .scale import growth_rows, scale_rows
from .variants import other_input_rows, variant_rows

ROWS = [*distance_rows(), *neighbor_rows(), *linkage_rows(), image_row(), *tree_rows()]
ROWS += [*affinity_rows(), *birch_rows()]
ROWS += [
    *scale_rows(),
    *growth_rows(),
    *unfriendly_rows(),
    *small_call_rows(),
    *variant_rows(ROWS),
    *other_input_rows(ROWS),
    *embedding_rows(),
    *threshold_rows(),
    *graph_rows(),
    *connectivity_rows(),
    *kind_rows(),
    *drop_in_rows(),
    *explaining_rows(),
    *dask_rows(),
]
