"""Peak memory at large sizes, and growth with the size."""

from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import METHODS, blobs

from .linkage import condensed, spanning_tree
from .row import Row, call, memory_row, nothing


def stream(n_batches):
    tree = resolve_name("covey:CFTree")()
    for batch in range(n_batches):
        tree.insert(blobs(100_000, 8, batch=batch))
    return tree.condense(1000).cluster(50)


def from_distances(distances, **options):
    return resolve_name("covey:agglomerate")(distances=distances, **options)


def scale_rows():
    sides = {"covey": call("covey:linkage", "ward"), "quitefastmst (single)": spanning_tree}
    yield Row(
        "memory-million-ward",
        partial(blobs, 1_000_000, 2),
        sides,
        0.5,
        summary=nothing,
        agree=None,
        max_gb=0.5,
    )
    for method in ("complete", "average"):
        side = call("covey:agglomerate", method, max_memory=2e9)
        yield memory_row(f"memory-8d-{method}", partial(blobs, 100_000, 8), side, max_gb=2.3)
    side = call("covey:agglomerate", "average", metric="cosine")
    yield memory_row(
        "memory-384d-average", lambda: blobs(60_000, 384).astype(np.float32), side, max_gb=1
    )
    yield memory_row(
        "memory-affinity", partial(blobs, 50_000, 8), call("covey:affinity_propagation"), max_gb=3
    )
    for name, n_batches in (("memory-birch-1e7", 100), ("memory-birch-1e8", 1000)):
        yield memory_row(name, partial(int, n_batches), stream, max_gb=0.2)
    data = partial(condensed, 15_000, 16)
    for method in METHODS:
        side = partial(from_distances, method=method, max_memory=1.1 * 9e8)
        yield memory_row(f"memory-matrix-{method}", data, side, max_extra=1.1)


def growth_rows():
    """Each engine at one size and at ten times that."""
    for method, dims, n in (
        ("ward", 2, 10**5),
        ("single", 2, 10**5),
        ("centroid", 2, 10**5),
        ("average", 8, 5000),
    ):
        for size in (n, 10 * n):
            side = call("covey:agglomerate", method, algorithm="low_memory")
            name, data = f"growth-{method}-{size // 1000}k", partial(blobs, size, dims)
            yield Row(name, data, {"covey": side}, summary=nothing, max_gb=1)
