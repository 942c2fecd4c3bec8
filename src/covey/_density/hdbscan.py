"""HDBSCAN: a tree of mutual reachability, and its most persistent clusters."""

from covey._distance.metrics.metric import MetricLike
from covey._inputs.lookalikes import matrix_advice
from covey._tree.dendrogram import TreeClustering
from covey._tree.problem import SEARCH_SHARE, Problem
from covey._tree.rules import Persistent
from covey._utils.arrays import Table
from covey._utils.thread_pool import ThreadPool


def hdbscan(
    X: Table | None = None,
    min_size: int = 5,
    *,
    min_samples: int | None = None,
    metric: MetricLike = "euclidean",
    distances: Table | None = None,
    similarities: Table | None = None,
    method: str = "eom",
    epsilon: float = 0,
    max_size: int | None = None,
    allow_single: bool = False,
    weights: Table | None = None,
    recall: float = 1,
    absent: float | str | None = None,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> TreeClustering:
    """Find dense clusters of any shape, and give the other rows -1 (Campello and others, 2013).

    It is ``agglomerate(X, "single", min_samples=min_samples).cut_persistent(min_size)``, and those
    two describe the other arguments. It is exact, and the order of the rows does not matter. The
    result has ``probabilities``, ``persistence`` and ``outlier_scores``, and its ``tree`` can be
    cut again.

    Parameters
    ----------
    min_size
        The fewest rows in a cluster.
    min_samples
        The rows, itself among them, over which a row's density is measured; by default
        ``min_size``. More give smoother clusters, and more noise.

    Examples
    --------
    >>> covey.hdbscan([[0], [1], [2], [10], [11], [12], [50]], 3).labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    rule = Persistent(min_size, method, epsilon, max_size, allow_single)
    with ThreadPool(n_jobs, progress, SEARCH_SHARE) as pool:
        problem = Problem.of(
            pool,
            X,
            "single",
            distances=distances,
            similarities=similarities,
            metric=metric,
            weights=weights,
            min_samples=rule.min_size if min_samples is None else min_samples,
            recall=recall,
            absent=absent,
            max_memory=max_memory,
            for_matrix=matrix_advice("hdbscan"),
        )
        Z = problem.linkage_matrix()
    return problem.tree(Z)._persistent_cut(rule)
