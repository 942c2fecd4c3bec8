"""The estimator for BIRCH."""

from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey._birch.settings import MAX_SLOTS
from covey._birch.storage import reweighted
from covey._birch.tree import CFTree
from covey._clusters.centres import Centres
from covey._inputs.labelled import Points, labelled
from covey._inputs.weights import WEIGHT_RANGE
from covey._proximity.distances import cdist
from covey._tree.cuts import first_merges
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Floats, Indices, Table, index_range, ones_for_none
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import warn
from covey.estimators._inputs import WeightedEstimator, validated, weighted_rows
from covey.estimators._labels import sklearn_labels


def _linked_nodes(tree: CFTree) -> tuple[SimpleNamespace, SimpleNamespace]:
    """A copy of the tree in the shape of scikit-learn's: its root, and what precedes its leaves."""
    arrays = tree.__getstate__()
    ahead = SimpleNamespace(is_leaf=True, subclusters_=[], prev_leaf_=None)
    stops, means = np.cumsum(arrays["node_sizes"]), arrays["means"]
    nodes = [SimpleNamespace(prev_leaf_=None, next_leaf_=None) for _ in stops]
    children, last = [*nodes[1:], *[None] * len(arrays["deviations"])], ahead
    slots = [
        SimpleNamespace(
            n_samples_=n,
            centroid_=mean,
            linear_sum_=n * mean,
            squared_sum_=squares + n * mean @ mean,
            radius=(squares / n) ** 0.5,
            child_=child,
        )
        for n, mean, squares, child in zip(
            arrays["weights"], means, arrays["squares"], children, strict=True
        )
    ]
    for node, start, stop in zip(nodes, [0, *stops], stops, strict=False):
        node.subclusters_, node.centroids_ = slots[start:stop], means[start:stop]
        node.is_leaf = children[start] is None
        if node.is_leaf:
            node.prev_leaf_, last.next_leaf_, last = last, node, node
    return nodes[0], ahead


class Birch(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, WeightedEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.CFTree` with a fixed threshold.

    The subclusters count by their weight when they are clustered. ``fit`` and ``partial_fit`` take
    ``sample_weight``: a row of weight 0 is left out, and then predicted. ``tree_`` is the CF-tree,
    and ``dendrogram_`` the linkage of its entries, or None. ``copy`` has no effect: the input is
    never changed. ``n_jobs`` is the threads to use, by default all; the tree grows on one.

    >>> covey.estimators.Birch(n_clusters=2).fit([[0], [1], [10], [12]]).predict([[0], [11]])
    array([1, 0])
    """

    __metadata_request__partial_fit: ClassVar = {"sample_weight": False}

    def __init__(
        self,
        *,
        threshold: float = 0.5,
        branching_factor: int = 50,
        n_clusters: Any = 3,
        compute_labels: bool = True,
        copy: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.branching_factor = branching_factor
        self.n_clusters = n_clusters
        self.compute_labels = compute_labels
        self.copy = copy
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked(self, X: Table, reset: bool) -> Table:
        return validated(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Build a new tree, and cluster its entries."""
        return self._fit(X, sample_weight, is_new=True)

    def partial_fit(
        self, X: Table | None = None, y: object = None, sample_weight: Table | None = None
    ) -> Self:
        """Add a batch to the tree, if there is one, and cluster the entries again."""
        if X is None:
            check_is_fitted(self)
            dtype = getattr(self.subcluster_centers_, "dtype", np.float64)  # a list has none
            self._cluster_entries(np.result_type(dtype, np.float32))
            return self
        return self._fit(X, sample_weight, is_new=not hasattr(self, "tree_"))

    def _fit(self, X: Table, sample_weight: Table | None, is_new: bool) -> Self:
        given = labelled(X)
        names, X = given.names, self._checked(given, reset=is_new)
        rows, weights = weighted_rows(sample_weight, X.shape[0], names)
        if is_new:
            capacity = as_count(self.branching_factor, "branching_factor", least=2, most=MAX_SLOTS)
            threshold = as_real(self.threshold, "threshold", least=0)
            self.tree_ = CFTree(
                max_entries=None, threshold=threshold, branching=capacity, leaf_capacity=capacity
            )
            self._unit = 1.0
        # A tree's weights are counts, so they are in units of the least weight seen.
        weights = ones_for_none(weights, len(rows))
        heaviest = max(weights.max(), self._unit * self.tree_.total_weight)
        if heaviest / WEIGHT_RANGE[1] > min(weights.min(), self._unit):
            raise ValueError(
                f"sample_weight spans more than a factor of {WEIGHT_RANGE[1]:g}; set the "
                "negligible weights to 0"
            )
        if weights.min() < self._unit:
            factor = self._unit / weights.min()
            self.tree_.__setstate__(reweighted(self.tree_.__getstate__(), factor))
            self._unit = float(weights.min())
        self.tree_.insert(Points(X if len(rows) == X.shape[0] else X[rows]), weights / self._unit)
        self._cluster_entries(X.dtype)
        if self.compute_labels:
            self.labels_ = self._predict(X)
        return self

    def _cluster_entries(self, dtype: Any) -> None:
        cluster = partial(self.tree_.cluster, n_jobs=self.n_jobs)
        self._entries = cluster(None)
        count, wanted = self._entries.n_clusters, self.n_clusters
        self.subcluster_centers_, self._n_features_out = self._entries.centers.astype(dtype), count
        self.subcluster_labels_, self.dendrogram_ = index_range(count), None
        if hasattr(wanted, "fit_predict"):
            self.subcluster_labels_ = np.asarray(cluster(None, method=clone(wanted)).entry_labels)
        elif wanted is not None and as_count(wanted, "n_clusters") > count:
            warn(
                f"only {count} subclusters were found for n_clusters={wanted}; lower threshold",
                ConvergenceWarning,
            )
        elif wanted is not None:
            self.dendrogram_ = tree = cluster(wanted).dendrogram
            assert tree is not None
            shape = tree._shape
            self.subcluster_labels_ = sklearn_labels(shape, first_merges(shape, wanted))

    @property
    def root_(self) -> SimpleNamespace:
        return _linked_nodes(self.tree_)[0]

    @property
    def dummy_leaf_(self) -> SimpleNamespace:
        return _linked_nodes(self.tree_)[1]

    def _subclusters(self) -> Centres:
        """Those in ``subcluster_centers_``; unrounded, unless others have been assigned to it."""
        own = self._entries._centres
        present = own.edited(self.subcluster_centers_, "subcluster_centers_")
        is_own = np.array_equal(np.asarray(present.means), np.asarray(own.means, np.float32))
        return own if is_own else present

    def _predict(self, X: Table) -> Indices:
        centres, labels = self._subclusters(), np.asarray(self.subcluster_labels_)
        if labels.shape != centres.means.shape[:1]:
            raise ValueError(
                f"subcluster_labels_ must have a label for each of the {len(centres.means)} "
                f"subcluster_centers_, not shape {labels.shape}"
            )
        with ThreadPool(self.n_jobs) as pool:
            return labels[centres(X, pool)]

    def predict(self, X: Table) -> Indices:
        """The label of the nearest subcluster."""
        check_is_fitted(self)
        return self._predict(self._checked(X, reset=False))

    def transform(self, X: Table) -> Floats:
        """The distance to each subcluster's centre."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return cdist(Points(X), self._subclusters().means, dtype=X.dtype, n_jobs=self.n_jobs)
