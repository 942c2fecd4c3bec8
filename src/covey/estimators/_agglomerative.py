"""The estimator for agglomerative clustering."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_memory

from covey._core.arguments import as_count, as_real, the_one_given
from covey._core.arrays import Floats, Indices, Table, index_range, index_zeros
from covey._dendrogram.cuts import Cut, as_cluster_count, first_merges, level_above
from covey._dendrogram.dendrogram import Dendrogram, TreeClustering
from covey._dendrogram.walks import flat_labels, subtree_max
from covey._hierarchy.agglomerate import agglomerate
from covey._hierarchy.completion import completed
from covey._hierarchy.methods import METHODS, as_method
from covey._hierarchy.signed import SIGNED_METHODS, signed_linkage
from covey._inputs.graphs import as_connectivity
from covey._inputs.sparse import is_sparse
from covey._metrics.metric import Metric, as_metric
from covey.estimators._connectivity import connected_graph
from covey.estimators._inputs import WeightedEstimator, is_foreign, validated_points, weighted_rows
from covey.estimators._labels import sklearn_labels
from covey.estimators._sample import Sample

# Up to this many rows the whole tree takes a moment, and gives scikit-learn's numbering.
_WHOLE_TREE_ROWS = 5000
_OF_WHOLE_TREE = ("dendrogram_", "children_", "distances_")


def _tree_and_heights(
    method: Any, weights: Floats | None, graph: Any, source: dict[str, Any]
) -> tuple[Dendrogram, Floats]:
    """A tree has no height below 0, so under negative distances it stands higher than the truth."""
    condensed = source.get("distances")
    least = 0 if condensed is None or is_sparse(condensed) else float(condensed.min(initial=0))
    if not (-np.inf < least < 0 and method in SIGNED_METHODS):
        tree = agglomerate(method=method, weights=weights, connectivity=graph, **source)
        return tree, tree.linkage_matrix[:, 2].copy()
    edges = None if graph is None else as_connectivity(graph, graph.shape[0], None)
    Z = signed_linkage(condensed, method, weights, edges)
    heights = Z[:, 2].copy()
    Z[:, 2] = np.maximum(heights - least, 0)
    return Dendrogram(Z, None, method, None, weights), heights


class AgglomerativeClustering(ClusterMixin, WeightedEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.agglomerate`.

    ``linkage`` may also be "weighted", "centroid", "median" or a `covey.LanceWilliams`, and
    ``metric`` any of covey's, on any kind of X; a function is called once on the table, as there,
    unless it needs two rows. ``fit`` takes ``sample_weight``: a row of weight 0 is left out of the
    tree, and then given the closest cluster. A precomputed X may be sparse, with ``absent`` as in
    `covey.agglomerate`.

    ``dendrogram_`` is the whole tree, and ``clustering_`` its cut, which can ``predict``. Above
    5,000 points, ``distance_threshold`` stops the work there unless ``compute_full_tree=True``.
    Clusters are then numbered by their first row, ties may break in another way, and the rest of
    the tree is built when ``dendrogram_``, ``children_`` or ``distances_`` is first read.

    >>> covey.estimators.AgglomerativeClustering(2).fit_predict([[0], [1], [10], [12]])
    array([1, 1, 0, 0])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: Any = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        absent: float | str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.absent = absent

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.metric == "precomputed", True
        is_ours = isinstance(self.metric, str | Metric) and not is_foreign(self.metric)
        tags.input_tags.allow_nan = (
            as_metric(self.metric).allows_gaps if is_ours else self.metric == "nan_euclidean"
        )
        return tags

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Build the tree and cut it."""
        rule = the_one_given(n_clusters=self.n_clusters, distance_threshold=self.distance_threshold)
        tags = self.__sklearn_tags__().input_tags
        finite = "allow-nan" if tags.allow_nan else not tags.pairwise
        checked = validated_points(self, X, self.metric, ensure_all_finite=finite)
        sample = Sample.of(checked, X, self.metric, self.linkage)
        rows, weights = weighted_rows(sample_weight, len(sample), sample.names)
        source = sample.source(rows, self.absent)
        if rule == "n_clusters":
            count = as_count(self.n_clusters, rule, most=len(rows))
        else:
            threshold = as_real(self.distance_threshold, rule, least=0, infinite=True)
            if self._may_stop(sample):
                source["max_height"] = math.nextafter(threshold, 0)

        graph, self.n_connected_components_ = connected_graph(self.connectivity, sample, rows)
        build = check_memory(self.memory).cache(_tree_and_heights)
        tree, heights = build(self.linkage, weights, graph, source)
        tree.names = tree._first_names = None if sample.names is None else sample.names[rows]
        shape = tree._shape
        if rule == "n_clusters":
            is_kept = first_merges(shape, as_cluster_count(count, shape))
        else:
            is_kept = subtree_max(shape.children, heights) < threshold

        for name in (*_OF_WHOLE_TREE, "_stopped_tree"):
            self.__dict__.pop(name, None)
        if tree.max_height is None:
            labels, level = sklearn_labels(shape, is_kept), level_above(shape, is_kept)
            self.dendrogram_, self.children_ = tree, shape.children.copy()
            if rule == "distance_threshold" or self.compute_distances:
                self.distances_ = heights
        else:
            labels, level = flat_labels(shape.children, is_kept)[0], tree.max_height
            self._stopped_tree = tree
        self.n_leaves_, self.n_clusters_ = len(rows), len(rows) - int(is_kept.sum())
        self.clustering_ = tree._clustering(shape, Cut(labels, self.n_clusters_, level))
        if len(rows) < len(sample):
            self.clustering_ = _with_rows_left_out(self.clustering_, tree, sample, rows)
        self.labels_ = self.clustering_.labels.copy()
        return self

    def _may_stop(self, sample: Sample) -> bool:
        """Where that saves work, and the tree has all that it needs to go on later."""
        return (
            self.compute_full_tree in ("auto", False)
            and len(sample) > _WHOLE_TREE_ROWS
            and sample.is_points
            and not callable(self.metric)
            and self.connectivity is None
            and as_method(self.linkage).reducible
        )

    def __getattr__(self, name: str) -> Any:
        """Not properties, which scikit-learn's ``dir`` would read."""
        if name in _OF_WHOLE_TREE and "_stopped_tree" in vars(self):
            tree = completed(self._stopped_tree)
            self.dendrogram_, self.children_ = tree, tree._shape.children.copy()
            self.distances_ = tree.linkage_matrix[:, 2].copy()
            del self._stopped_tree
        return object.__getattribute__(self, name)


def _with_rows_left_out(
    cut: TreeClustering, tree: Dendrogram, sample: Sample, rows: Indices
) -> TreeClustering:
    labels, others = index_zeros(len(sample)), np.delete(index_range(len(sample)), rows)
    labels[rows] = cut.labels
    if sample.is_points and tree.method in METHODS:
        labels[others] = cut.predict(sample.points(others))
    else:  # the method cannot place a new point, so its nearest row does
        labels[others] = np.append(cut.labels, -1)[sample.nearest_among(rows, others)]
    return TreeClustering(Cut(labels, cut.n_clusters, cut.height), sample.names, cut._predictor)
