"""The rows of compare.py, by their table in docs/benchmarks.md."""

from .affinity import affinity_rows
from .birch import birch_rows
from .density import density_rows
from .drop_in import drop_in_rows, patch_rows
from .embeddings import embedding_rows
from .estimates import estimate_rows
from .explaining import explaining_rows
from .graphs import connectivity_rows, graph_rows, threshold_rows
from .kinds import kind_rows
from .linkage import hard_rows, image_row, linkage_rows, small_call_rows, tree_rows
from .on_dask import dask_rows
from .proximity import distance_rows, neighbor_rows
from .recall import recall_rows
from .scale import growth_rows, scale_rows
from .taxonomies import taxonomy_rows
from .variants import public_rows, small_rows, variant_rows

TABLES = {
    "embeddings": [*embedding_rows()],
    "recall": [*recall_rows()],
    "taxonomies": [*taxonomy_rows()],
    "density": [*density_rows()],
    "estimates": [*estimate_rows()],
    "kinds": [*kind_rows()],
    "graphs": [*threshold_rows(), *graph_rows(), image_row(), *connectivity_rows()],
    "distances": [*distance_rows(), *neighbor_rows()],
    "linkage": [*linkage_rows()],
    "scipy": [*drop_in_rows()],
    "patch": [*patch_rows()],
    "affinity": [*affinity_rows()],
    "birch": [*birch_rows()],
    "results": [*tree_rows(), *explaining_rows()],
    "dask": [*dask_rows()],
    "memory": [*scale_rows(), *growth_rows()],
    "hard": [*hard_rows()],
}
_plain = [row for rows in TABLES.values() for row in rows]
TABLES |= {
    "public": [*public_rows(_plain)],
    "small": [*small_rows(_plain), *small_call_rows()],
    "variants": [*variant_rows(_plain)],
}
ROWS = [row for rows in TABLES.values() for row in rows]
