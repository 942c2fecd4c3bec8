"""The estimator for HDBSCAN."""

import copy
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey._distance.metrics.metric import Metric
from covey._inputs.labelled import Labelled
from covey._inputs.matrices import as_distances
from covey._inputs.sparse import is_sparse
from covey._inputs.weights import WEIGHT_RANGE
from covey._neighbors.cores import Density
from covey._tree.cuts import by_height
from covey._tree.problem import Problem, TooFewNeighborsError
from covey._tree.rules import Persistent
from covey._utils.arguments import as_choice, as_count, as_real, require
from covey._utils.arrays import Floats, Indices, Mask, Table, index_full
from covey._utils.thread_pool import ThreadPool
from covey.estimators._density import TREES, DensityEstimator
from covey.estimators._inputs import names_kept, relabelled, rows_of, weighted_rows

_INFINITE, _MISSING = -2, -3


def _labels_of_flaws(X: Table, metric: Metric | None) -> Indices:
    """-1 for a sound row."""
    labels = index_full(X.shape[0], fill=-1)
    cells = X.data if is_sparse(X) else X
    if metric is None or not isinstance(cells, np.ndarray) or cells.dtype.kind != "f":
        return labels

    def rows_with(is_flawed: Mask) -> Any:
        places = is_flawed.nonzero()[0]
        return X.indptr.searchsorted(places, "right") - 1 if is_sparse(X) else places

    labels[rows_with(np.isinf(cells))] = _INFINITE
    if not metric.allows_gaps:
        labels[rows_with(np.isnan(cells))] = _MISSING
    return labels


class HDBSCAN(DensityEstimator):
    """scikit-learn's estimator of this name, on `covey.hdbscan`.

    ``metric`` may be any of covey's, on any kind of X. ``algorithm``, ``leaf_size`` and ``copy``
    have no effect, and ``n_jobs`` is by default all threads. ``fit`` takes ``sample_weight``: a row
    of weight 0 is left out, and then predicted unless X is precomputed.

    Attributes
    ----------
    labels_, probabilities_, centroids_, medoids_
        As in scikit-learn: a row with an infinite cell has the label -2, and one with a NaN -3.
        Clusters are numbered by their first row.
    clustering_
        The result of `covey.hdbscan` for the rows that took part. It holds those rows.

    Examples
    --------
    >>> model = covey.estimators.HDBSCAN(3).fit([[0], [1], [2], [10], [11], [12], [50]])
    >>> model.labels_, model.predict([[9], [30]])
    (array([ 0,  0,  0,  1,  1,  1, -1]), array([ 1, -1]))
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool | str = "warn",
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags

    def _require_tree_suits(self, X: Table) -> None:
        """No such tree is built, but a call that scikit-learn refuses is refused."""
        if (tree := TREES.get(self.algorithm)) is None:
            return
        require(
            self.metric in tree.valid_metrics,
            f"{self.metric} is not a valid metric for a {tree.__name__}-based algorithm. "
            "Please select a different metric. Or pass algorithm='auto', which suits all",
        )
        require(not is_sparse(X), "Sparse data matrices only support algorithm `brute`. Or 'auto'")

    def _rule(self) -> Persistent:
        """The tree's heights are alpha times scikit-learn's."""
        method = as_choice(
            self.cluster_selection_method, "cluster_selection_method", ("eom", "leaf")
        )
        epsilon = as_real(self.cluster_selection_epsilon, "cluster_selection_epsilon", least=0)
        rule = Persistent(
            as_count(self.min_cluster_size, "min_cluster_size", least=2),
            method,
            epsilon * as_real(self.alpha, "alpha", above=0),
            allow_single=self.allow_single_cluster,
        )
        if self.max_cluster_size is not None and method == "eom":
            rule.max_size = as_count(self.max_cluster_size, "max_cluster_size", least=rule.min_size)
        return rule

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Build the tree and choose its clusters."""
        self._require_tree_suits(X)
        rule, metric = self._rule(), self._metric()
        if self.store_centers is not None:
            as_choice(self.store_centers, "store_centers", ("centroid", "medoid", "both"))
            require(
                metric is not None,
                "Cannot store centers when using a precomputed distance matrix. Pass points, or "
                "store_centers=None",
            )
        X, given = self._checked(X, metric, ensure_all_finite=False)
        n, labels = X.shape[0], _labels_of_flaws(X, metric)
        rows, weights = weighted_rows(sample_weight, n, given.names)
        is_sound = labels[rows] == -1
        rows, weights = rows[is_sound], None if weights is None else weights[is_sound]
        require(
            len(rows) > 1, f"HDBSCAN needs two rows of X that are finite, but n_samples={len(rows)}"
        )
        part = X if len(rows) == n else rows_of(X, rows) if metric is not None else X[rows][:, rows]
        source = relabelled(part, None, True) if metric is None else self._points(part, given)
        with ThreadPool(self.n_jobs) as pool:
            problem = self._problem(source, metric, weights, pool)
            Z = problem.linkage_matrix()
        problem.names = names_kept(given.names, rows)
        result = self.clustering_ = problem.tree(Z)._persistent_cut(rule)

        left_out = np.setdiff1d(np.flatnonzero(labels == -1), rows, assume_unique=True)
        labels = labels if metric is None else self._placed(X, given, labels, left_out)
        labels[rows], self.labels_, self._rows = result.labels, labels, rows
        self.probabilities_ = np.where(labels == _MISSING, np.nan, 0)
        self.probabilities_[rows] = result.probabilities
        self._store_centers(part)
        return self

    def _problem(
        self, source: Labelled, metric: Metric | None, weights: Floats | None, pool: ThreadPool
    ) -> Problem:
        count = self.min_cluster_size if self.min_samples is None else self.min_samples
        density = Density(as_count(count, "min_samples"), float(self.alpha))
        if metric is None and not is_sparse(source.values):
            require(
                as_distances(source, pool, is_symmetric=False).is_about_symmetric(),
                "The precomputed distance matrix must be symmetric, but X has other values in its "
                "transpose; pass (X + X.T) / 2",
            )
        given: dict[str, Any] = (
            {"distances": source} if metric is None else {"X": source, "metric": metric}
        )
        try:
            problem = Problem.of(pool, weights=weights, min_samples=density.min_samples, **given)
        except TooFewNeighborsError as error:
            raise ValueError(
                "There exists points with fewer than min_samples neighbors in the sparse X; store "
                f"{count - 1} for each row"
            ) from error
        problem.params.density = density
        return problem

    def _store_centers(self, X: Table) -> None:
        """Each row counts by its probability."""
        for name in ("centroids_", "medoids_"):
            self.__dict__.pop(name, None)
        if self.store_centers is None:
            return
        result, kept = copy.copy(self.clustering_), self.clustering_._clustered
        weights = result.probabilities * kept.sizes(len(result.labels))
        result._clustered = replace(kept, weights=np.maximum(weights, WEIGHT_RANGE[0]))
        if self.store_centers != "medoid":
            self.centroids_ = result.centers
        if self.store_centers != "centroid":
            self.medoids_ = rows_of(X, result.medoids(n_jobs=self.n_jobs))

    def _predict(self, X: Table) -> Indices:
        X, given = self._checked(X, metric := self._metric(), reset=False, ensure_all_finite=False)
        labels = _labels_of_flaws(X, metric)
        return self._placed(X, given, labels, np.flatnonzero(labels == -1))

    def _placed(self, X: Table, given: Labelled, labels: Indices, rows: Indices) -> Indices:
        if len(rows):
            points = self._points(X if len(rows) == len(labels) else rows_of(X, rows), given)
            labels[rows] = self.clustering_.predict(points, n_jobs=self.n_jobs)
        return labels

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Indices:
        """The labels of DBSCAN with no border rows: the tree's clusters under this height."""
        check_is_fitted(self)
        height = as_real(cut_distance, "cut_distance", least=0, infinite=True) * self.alpha
        least = as_count(min_cluster_size, "min_cluster_size")
        tree, labels = self.clustering_.tree, np.minimum(self.labels_, -1)
        cut = by_height(tree._shape, math.nextafter(height, -1))
        labels[self._rows] = cut.without_small(least, tree._weights).labels
        return labels
