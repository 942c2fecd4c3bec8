"""scikit-learn's trees and affinity propagation under the patch.

These replace only the function that does a clusterer's work. The clusterer stays scikit-learn's
own, with its checks and attributes, so its pickle needs no covey.
"""

from contextvars import copy_context
from copy import deepcopy
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from covey._affinity.propagation import affinity_propagation
from covey._inputs.labelled import declared
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._linkage.ties import scipys_linkage
from covey._patch import for_scipy
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Table, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import convergence_category
from covey.estimators._affinity import break_ties_finely
from covey.scipy._calls import Measured, as_array, scipys_metric

# By scikit-learn's names, the metrics that its `DistanceMetric` rounds as SciPy does.
SUMMED_METRICS = {
    **dict.fromkeys(("euclidean", "l2"), "euclidean"),
    **dict.fromkeys(("cityblock", "manhattan", "l1"), "cityblock"),
    "chebyshev": "chebyshev",
}
# By the bytes of a similarity, the share of a typical one that it is rounded to.
_COARSE = {4: 2.0**-19, 8: 2.0**-36}


def _in_prims_order(X: Table, metric: str) -> Floats:
    """Of two children, scikit-learn lists first the one that Prim's algorithm reached first."""
    tables = Measured.of(X, None, scipys_metric(metric, {}))
    with ThreadPool() as pool:
        params = LinkageParams(METHODS["single"], len(X), Budget.of(None), pool)
        return scipys_linkage(params, None, lambda: tables.pairs(pool), keeps_sides=True).Z


def _tree(
    X: Table, connectivity: Any, n_clusters: Any, method: str, metric: Any, has_distances: Any
) -> tuple[Any, ...]:
    require(connectivity is None, "with connectivity, covey can merge differently")
    require(n_clusters is None, "n_clusters is given with no connectivity")
    for_scipy.require_gain(X := as_array(X), metric)
    require(X.ndim == 2 and len(X) > 1, "X is no table of two rows or more")
    if metric == "precomputed":
        Z = for_scipy.linkage(squareform(X, checks=False), method)
    elif method == "single" and metric != "cosine":
        require(metric in SUMMED_METRICS, "scikit-learn has its own form of that metric")
        Z = _in_prims_order(X, SUMMED_METRICS[metric])
    else:
        Z = for_scipy.linkage(X, method, SUMMED_METRICS.get(metric, metric))
    tree = Z[:, :2].astype(np.intp), 1, len(X), None
    return (*tree, Z[:, 2]) if has_distances else tree


def ward_tree(
    X: Table, *, connectivity: Any = None, n_clusters: Any = None, return_distance: Any = False
) -> tuple[Any, ...]:
    return _tree(X, connectivity, n_clusters, "ward", "euclidean", return_distance)


def linkage_tree(
    X: Table,
    connectivity: Any = None,
    n_clusters: Any = None,
    linkage: Any = "complete",
    affinity: Any = "euclidean",
    return_distance: Any = False,
) -> tuple[Any, ...]:
    require(linkage in ("single", "complete", "average"), "it does not have that linkage")
    return _tree(X, connectivity, n_clusters, linkage, affinity, return_distance)


def birch(self: Any, X: Table, y: Any = None) -> Any:
    raise ValueError("covey's CF-tree has other subclusters")


def _quietly(S: Floats, **schedule: Any) -> tuple[Indices, int]:
    """Each row's exemplar, and the iterations."""
    break_ties_finely(len(S))
    convergence_category.set(None)
    result = affinity_propagation(similarities=declared(S), preference=S.diagonal(), **schedule)
    require(result.converged, "it does not converge")
    return result.exemplars[result.labels], result.n_iter


def propagate(
    S: Floats,
    *,
    preference: Any,
    verbose: Any,
    return_n_iter: Any,
    random_state: np.random.RandomState,
    **schedule: Any,
) -> tuple[Any, ...]:
    """scikit-learn breaks ties by noise of about one rounding, which no other order of sums can
    follow. So the similarities are also rounded coarsely, which makes near ties exact. covey breaks
    those by the order of the rows, and both orders must give the answer that the noisy ones give.

    S and `random_state` end as scikit-learn leaves them.
    """
    require(not verbose, "it is verbose")
    require(S.dtype in (np.float32, np.float64), "the similarities are no floats")
    require(len(S) > 2 and np.ptp(S[0, 1:]) > 0, "the similarities tie")
    noisy, generator, limits = S.copy(), deepcopy(random_state), np.finfo(S.dtype)
    np.fill_diagonal(noisy, preference)
    step = 2.0 ** np.frexp(np.median(np.abs(noisy[0])))[1] * _COARSE[S.dtype.itemsize]
    coarse = np.round(np.divide(noisy, step, dtype=np.float64))
    require(len(np.unique(coarse.sum(axis=1))) == len(S), "some rows are equal, and so tie")
    noisy += (limits.eps * noisy + limits.tiny * 100) * generator.standard_normal(S.shape)
    chosen, n_iter = copy_context().run(_quietly, noisy, **schedule)
    for order in (index_range(len(S)), index_range(len(S))[::-1]):
        others, count = copy_context().run(_quietly, coarse, **schedule)
        require(
            count == n_iter and np.array_equal(order[others[order]], chosen),
            "the result turns on ties, which scikit-learn breaks at random",
        )
        coarse = np.flip(coarse)
    S[:] = noisy
    random_state.set_state(generator.get_state())
    return (*np.unique(chosen, return_inverse=True), n_iter)[: 3 if return_n_iter else 2]
