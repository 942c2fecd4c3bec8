"""BIRCH."""

from functools import partial
from pkgutil import resolve_name

from benchmarks.data import blobs

from .row import Row, call, no_greater


def birch_sides(k):
    def by_betula(X):
        return resolve_name("betula_cluster:Betula")(k, method="ward").fit_predict(X)

    return {
        "covey": lambda X: resolve_name("covey:birch")(X, k).labels,
        "betula-cluster": by_betula,
    }


def birch_rows():
    def weight_held(tree, X):
        return (
            tree.total_weight
            if hasattr(tree, "total_weight")
            else sum(entry.size for entry in tree.leaf_clusters)
        )

    def sum_of_squares(labels, X):
        return resolve_name("covey:scatter")(X, labels).within_trace

    for shape in ((1_000_000, 2), (300_000, 16)):
        sides = {
            "covey": lambda X: resolve_name("covey:CFTree")().insert(X),
            "betulars": call("betulars:Betula", maxleaves=2000),
        }
        yield Row(f"B1 {shape[1]}-D", partial(blobs, *shape), sides, 1.5, 4, summary=weight_held)
        # The clusters differ, so ours must be at least as tight.
        sides = birch_sides(50)
        yield Row(
            f"B2 {shape[1]}-D",
            partial(blobs, *shape),
            sides,
            1.5,
            4,
            summary=sum_of_squares,
            agree=no_greater,
        )
