"""Two workers of one thread each, against the local call on two threads."""

import atexit
from functools import cache, partial
from pkgutil import resolve_name

import numpy as np
from datasets import glosses

from .row import Row

_PARTITIONS = 8


@cache
def glosses_on_workers():
    """The first call pays for this, so the best finds the rows there, as the local call does."""
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "silence_logs": 40,
    }
    client, X = resolve_name("distributed:Client")(host="127.0.0.1", **options), glosses()
    lazy = resolve_name("dask.array:from_array")(X, (-(-len(X) // _PARTITIONS), -1))
    atexit.register(client.shutdown)
    return lazy.persist()


def on_workers(name, X, **options):
    return resolve_name(f"covey.distributed:{name}")(glosses_on_workers(), **options)


def here(name, X, **options):
    return resolve_name(f"covey:{name}")(X, n_jobs=2, **options)


def dask_row(label, name, summary, **options):
    sides = {"covey": on_workers, "covey, local": here}
    sides = {side: partial(call, name, **options) for side, call in sides.items()}
    return Row(label, glosses, sides, 1 / 1.6, summary=summary, agree=np.array_equal, runs=4)


def dask_rows():
    def edges(graph, X):
        return np.stack([graph.indices, graph.data])

    yield dask_row("dask-graph", "proximity_graph", edges, metric="cosine", k=16)
    yield dask_row("dask-ward", "agglomerate", lambda tree, X: tree.linkage_matrix)
