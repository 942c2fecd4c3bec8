"""The estimator that clusters the columns of a table, and pools each cluster into one."""

from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from covey._inputs.labelled import Labelled, labelled
from covey._inputs.sparse import is_sparse
from covey._utils.arrays import Floats, Indices, Table, group_rows, index_range
from covey.estimators._agglomerative import AgglomerativeClustering
from covey.estimators._inputs import validated
from covey.estimators._sample import Sample


def _dense(table: Table) -> Table:
    return table.toarray() if is_sparse(table) else table


def _means(X: Table, labels: Indices) -> Floats:
    members = sparse.csr_array((np.ones(len(labels)), (index_range(len(labels)), labels)))
    return np.asarray(_dense(X @ members) / np.bincount(labels))


class FeatureAgglomeration(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    AgglomerativeClustering,
):
    """scikit-learn's estimator of this name: `AgglomerativeClustering` of the columns.

    ``transform`` gives a column for each cluster, by ``pooling_func(columns, axis=1)``. X may be
    sparse, and a frame's columns name the leaves of ``dendrogram_``.

    >>> covey.estimators.FeatureAgglomeration(2).fit_transform([[0, 1, 9], [2, 3, 9]])
    array([[0.5, 9. ],
           [2.5, 9. ]])
    """

    absent = None

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: Any = "ward",
        pooling_func: Callable[..., Any] = np.mean,
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.pooling_func = pooling_func
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.n_jobs = n_jobs

    def _checked(self, X: Table, **options: Any) -> Table:
        finite = self._finiteness
        return validated(self, X, accept_sparse="csc", ensure_all_finite=finite, **options)

    def fit(self, X: Table, y: object = None) -> Self:  # type: ignore[override]
        """Build the tree of the columns and cut it."""
        if not callable(self.pooling_func):
            raise TypeError(f"pooling_func must be a function, not {self.pooling_func!r}")
        columns = self._checked(given := labelled(X), ensure_min_features=2).T
        turned = Labelled(columns, given.columns, given.names, is_declared=True)
        self._fit(Sample.of(columns, turned, self.metric, self.linkage, self.n_jobs), None)
        self._n_features_out = self.n_clusters_
        return self

    @property
    def fit_predict(self) -> NoReturn:
        raise AttributeError("FeatureAgglomeration labels no rows; read labels_ after fit")

    def _groups(self) -> Indices:
        """``labels_``, which may have been edited, numbered from 0 with no gap."""
        check_is_fitted(self)
        if np.shape(self.labels_) != (self.n_features_in_,):
            raise ValueError(f"labels_ must have a label for each of {self.n_features_in_} columns")
        return np.asarray(np.unique(self.labels_, return_inverse=True)[1])

    def transform(self, X: Table) -> Table:
        """Pool the columns of each cluster."""
        labels, X = self._groups(), self._checked(X, reset=False)
        if self.pooling_func is np.mean:
            return _means(X, labels)
        members, starts = group_rows(labels, int(labels.max()) + 1)
        parts = (_dense(X[:, columns]) for columns in np.split(members, starts[1:-1]))
        return np.column_stack([self.pooling_func(part, axis=1) for part in parts])

    def inverse_transform(self, X: Table) -> Table:
        """Give each of the original columns its cluster's value."""
        labels, pooled = self._groups(), np.asarray(X)
        if pooled.shape[-1:] != (count := labels.max() + 1,):
            raise ValueError(f"X must have a column for each of {count} clusters: {pooled.shape}")
        return pooled[..., labels]
