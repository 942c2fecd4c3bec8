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
from covey._affinity.result import ExemplarClustering
from covey._inputs.labelled import declared
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._linkage.ties import scipys_linkage
from covey._patch import for_scipy
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import convergence_category
from covey.estimators._affinity import break_ties_finely
from covey.scipy._calls import Measured, as_array

# By scikit-learn's names, the metrics that its `DistanceMetric` rounds as SciPy does.
SUMMED_METRICS = {
    **dict.fromkeys(("euclidean", "l2"), "euclidean"),
    **dict.fromkeys(("cityblock", "manhattan", "l1"), "cityblock"),
    "chebyshev": "chebyshev",
}


def _in_prims_order(X: Table, metric: str) -> Floats:
    """Of two children, scikit-learn lists first the one that Prim's algorithm reached first."""
    tables = Measured.of(X, None, metric, {})
    with ThreadPool() as pool:
        params = LinkageParams(METHODS["single"], len(X), Budget.of(None), pool)
        return scipys_linkage(params, None, lambda: tables.pairs(pool), keeps_sides=True).Z


def _tree(
    X: Table, connectivity: Any, n_clusters: Any, method: str, metric: Any, has_distances: Any
) -> tuple[Any, ...]:
    require(connectivity is None, "with connectivity, covey.estimators can merge differently")
    require(n_clusters is None, "n_clusters is given with no connectivity")
    require(isinstance(metric, str), "the metric is a function")
    X = as_array(X)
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
    raise ValueError("covey.estimators.Birch finds other subclusters")


def _quietly(S: Floats, **schedule: Any) -> ExemplarClustering:
    break_ties_finely(len(S))
    convergence_category.set(None)
    result = affinity_propagation(similarities=declared(S), preference=S.diagonal(), **schedule)
    require(result.converged, "it does not converge")
    return result


def propagate(
    S: Floats,
    *,
    preference: Any,
    verbose: Any,
    return_n_iter: Any,
    random_state: np.random.RandomState,
    **schedule: Any,
) -> tuple[Any, ...]:
    """scikit-learn breaks ties by noise, and covey by the order of the rows. So the answer is taken
    if the rows in reverse give it too. S and `random_state` end as scikit-learn leaves them."""
    require(S.dtype.kind == "f" and not verbose, "it is verbose, or S holds no floats")
    require(len(S) > 2 and np.ptp(S[0, 1:]) > 0, "the similarities tie")
    plain, generator, limits = S.copy(), deepcopy(random_state), np.finfo(S.dtype)
    np.fill_diagonal(plain, preference)
    first, *others = (copy_context().run(_quietly, M, **schedule) for M in (plain, np.flip(plain)))
    exemplars = [len(S) - 1 - others[0].exemplars[others[0].labels][::-1]]
    noisy = plain
    noisy += (limits.eps * plain + limits.tiny * 100) * generator.standard_normal(S.shape)
    if S.dtype != np.float64:  # and so the noise is far above the messages' rounding
        others.append(copy_context().run(_quietly, noisy, **schedule))
        exemplars.append(others[1].exemplars[others[1].labels])
    require(
        np.all(exemplars == first.exemplars[first.labels])
        and all(other.n_iter == first.n_iter for other in others),
        "the result turns on ties, which scikit-learn breaks at random",
    )
    S[:] = noisy
    random_state.set_state(generator.get_state())
    return (first.exemplars.copy(), first.labels.copy(), first.n_iter)[: 3 if return_n_iter else 2]
