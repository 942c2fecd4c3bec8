"""The linkage estimators' tree, with scikit-learn's ties, signs and order of children."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.neighbors import BallTree
from sklearn.utils.validation import check_memory

from covey._clusters.clustered import Observations
from covey._data.kinds import fit_metric
from covey._distance.metrics.metric import as_metric
from covey._inputs.compact import SMALL_CELLS
from covey._inputs.graphs import as_connectivity
from covey._inputs.sparse import is_sparse
from covey._linkage import plan
from covey._linkage.methods import METHODS, as_method
from covey._linkage.params import LinkageParams
from covey._linkage.signed import SIGNED_METHODS, signed_linkage
from covey._linkage.ties import scipys_linkage
from covey._tree.agglomerate import agglomerate
from covey._tree.dendrogram import Dendrogram
from covey._tree.recipe import Recipe
from covey._utils.arrays import Floats, Indices
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


class Fitted(NamedTuple):
    tree: Dendrogram
    children: Indices
    # A tree has no height below 0, so under negative distances it stands higher than these.
    heights: Floats
    # The children are not yet in the order in which Prim's algorithm reaches them.
    lacks_sides: bool = False

    @classmethod
    def of(cls, tree: Dendrogram, Z: Floats) -> "Fitted":
        return cls(tree, Z[:, :2].astype(np.intp), Z[:, 2].copy())


def _ties(method: Any, n: int, source: dict[str, Any]) -> str:
    """With no connectivity, scikit-learn merges by SciPy's rules."""
    rule = as_method(method)
    if not rule.reducible or "max_height" in source or is_sparse(source.get("distances")):
        return "any"
    # It takes no sparse rows, and only a small table of them must tie as its dense copy does.
    if "X" in source and is_sparse(X := source["X"].values) and n * X.shape[1] > SMALL_CELLS:
        return "any"
    fits = plan.affords_scipys_ties(rule, n, "distances" in source, Budget.of(None))
    return "scipy" if fits else "any"


def _in_prims_order(X: Any, metric: str, n_jobs: int | None) -> Fitted:
    """Of two children scikit-learn lists first the one that Prim's algorithm reached first, and its
    numbering follows from that. Under ties only that algorithm can tell which it is."""
    points, _, measure = fit_metric(X, as_metric(metric))
    with ThreadPool(n_jobs) as pool:
        params = LinkageParams(METHODS["single"], len(points), Budget.of(None), pool)
        dataset, pairs = measure.dataset(points, pool), partial(measure.scipys_pairs, points, pool)
        Z, is_chained = scipys_linkage(params, dataset, pairs, keeps_sides=True)
    lower_first = np.column_stack([np.sort(Z[:, :2]), Z[:, 2:]])
    observations = Observations(points.copy(), measure)
    tree = Dendrogram(lower_first, None, "single", observations, recipe=Recipe.of(params.method))
    return Fitted.of(tree, Z)._replace(lacks_sides=not is_chained)


def cached_tree(
    memory: Any,
    method: Any,
    n: int,
    weights: Floats | None,
    graph: Any,
    source: dict[str, Any],
    n_jobs: int | None,
) -> Fitted:
    """As in scikit-learn, the cache holds no rows."""
    arguments = method, n, weights, graph, source, n_jobs
    if memory is None:
        return fitted_tree(*arguments)
    fitted: Fitted = check_memory(memory).cache(_without_points)(*arguments)
    if "X" in source:
        points, _, measure = fit_metric(source["X"], as_metric(source["metric"]), weights)
        fitted.tree._observations = Observations(points.copy(), measure)
    return fitted


def _without_points(*arguments: Any) -> Fitted:
    fitted = fitted_tree(*arguments)
    return fitted._replace(tree=fitted.tree._without_points())


def fitted_tree(
    method: Any,
    n: int,
    weights: Floats | None,
    graph: Any,
    source: dict[str, Any],
    n_jobs: int | None,
) -> Fitted:
    """`source` is the n points or their distances, as arguments of `agglomerate`."""
    is_plain = graph is None and (weights is None or bool(np.all(weights == 1)))
    ties = _ties(method, n, source) if is_plain else "any"
    weights = None if ties == "scipy" else weights
    if ties == "scipy" and method == "single" and source.get("metric") in BallTree.valid_metrics:
        return _in_prims_order(source["X"], source["metric"], n_jobs)
    condensed = source.get("distances")
    least = 0 if condensed is None or is_sparse(condensed) else float(condensed.min(initial=0))
    if -np.inf < least < 0 and method in SIGNED_METHODS:
        edges = None if graph is None else as_connectivity(graph, n, None)
        Z = signed_linkage(condensed, method, weights, edges, ties, n_jobs)
        raised = Z.copy()
        raised[:, 2] = np.maximum(Z[:, 2] - least, 0)
        return Fitted.of(Dendrogram(raised, None, method, None, weights), Z)
    tree = agglomerate(
        method=method, weights=weights, connectivity=graph, ties=ties, n_jobs=n_jobs, **source
    )
    return Fitted.of(tree, tree.linkage_matrix)
