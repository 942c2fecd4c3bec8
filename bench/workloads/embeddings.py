"""Real embeddings and images. No peer builds these trees, so most rows race less work."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
from benchmarks.data import METHODS
from datasets import glosses, images

from .linkage import linkage_row
from .row import Row, call, nothing

# With AVX2 alone the floors are half, as it has no instruction for products of bytes.
_SIMD = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
HAS_AVX512 = any(name.startswith("AVX512") for name in _SIMD)
FLOOR_SHARE = 1 if HAS_AVX512 else 0.5
# faiss has an OpenBLAS of its own, which takes newer CPUs for old ones unless it is told.
FOR_FAISS = {"OPENBLAS_CORETYPE": "SkylakeX" if HAS_AVX512 else "Haswell"}


def product(X):
    """X @ X.T in float32, with nothing kept."""
    X = X.astype(np.float32, copy=False)
    buffer = np.empty((2048, len(X)), np.float32)
    for start in range(0, len(X), len(buffer)):
        rows = X[start : start + len(buffer)]
        np.matmul(rows, X.T, out=buffer[: len(rows)])


def first_glosses(n):
    return glosses()[:n].copy()


def product_row(name, data, side, floor, aim, cells=0):
    """A row of that many cells may take 3.5 times their float32 size, and 0.15 GB."""
    sides, max_gb = {"covey": side, "the product": product}, cells and 14e-9 * cells + 0.15
    targets = floor * FLOOR_SHARE, aim
    return Row(name, data, sides, *targets, summary=nothing, agree=None, max_gb=round(max_gb, 2))


def graph_row():
    def by_faiss(X):
        faiss = resolve_name("faiss")
        return 1 - faiss.knn(X, X, 17, faiss.METRIC_INNER_PRODUCT)[0][:, 1:]

    def by_covey(X):
        return resolve_name("covey:proximity_graph")(X, metric="cosine", k=16).data.reshape(-1, 16)

    return Row(
        "embeddings-graph",
        glosses,
        {"covey": by_covey, "faiss": by_faiss},
        8 * FLOOR_SHARE,
        20,
        summary=lambda distances, X: np.sort(distances),
        agree=partial(np.allclose, atol=1e-5),  # faiss works in float32
        environment=FOR_FAISS,
    )


def embedding_rows():
    ward, cells = call("covey:linkage", "ward"), 117_659 * 384
    yield product_row("embeddings-ward", glosses, ward, 3, 8, cells)
    for method in ("single", "average"):
        side = call("covey:linkage", method, "cosine")
        yield product_row(f"embeddings-{method}", glosses, side, 3, 8, cells)
    yield product_row("images-ward", images, ward, 3, 8, 70_000 * 784)
    half = partial(first_glosses, 60_000)
    for method in ("complete", "weighted", "centroid", "median"):
        yield product_row(f"embeddings-60k-{method}", half, call("covey:linkage", method), 0.8, 3)
    yield graph_row()
    few = partial(first_glosses, 20_000)
    for method in METHODS:
        yield replace(linkage_row("embeddings-20k", few, method, "linkage"), runs=1)
