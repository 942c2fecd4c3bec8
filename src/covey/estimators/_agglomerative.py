"""The estimator for agglomerative clustering."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_memory

from covey._core.arguments import as_count, as_real, the_one_given
from covey._core.arrays import Floats, Indices, Table, index_range, index_zeros
from covey._core.team import Team
from covey._dendrogram.cuts import Cut, as_cluster_count, first_merges
from covey._dendrogram.dendrogram import Dendrogram
from covey._dendrogram.walks import subtree_max
from covey._hierarchy.agglomerate import agglomerate
from covey._hierarchy.methods import METHODS
from covey._hierarchy.signed import SIGNED_METHODS, signed_linkage
from covey._inputs.graphs import as_connectivity
from covey._metrics.metric import Metric
from covey._neighbors.scan import among_columns
from covey.estimators._connectivity import connected_graph
from covey.estimators._inputs import WeightedEstimator, validated, weighted_rows
from covey.estimators._labels import sklearn_labels
from covey.estimators._sample import Sample


def _tree_and_heights(
    method: Any, weights: Floats | None, graph: Any, source: dict[str, Any]
) -> tuple[Dendrogram, Floats]:
    """A tree has no height below 0, so under negative distances it stands higher than the truth."""
    condensed = source.get("distances")
    least = 0 if condensed is None else float(condensed.min(initial=0))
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
    ``metric`` any of covey's; a function is called once on the table, as there, unless it needs two
    rows. ``fit`` takes ``sample_weight``: a row of weight 0 is left out of the tree, and then given
    the closest cluster. ``dendrogram_`` is the tree, which is always complete.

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
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean" or (
            isinstance(self.metric, Metric) and self.metric.allows_gaps
        )
        return tags

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Build the tree and cut it."""
        rule = the_one_given(n_clusters=self.n_clusters, distance_threshold=self.distance_threshold)
        tags = self.__sklearn_tags__().input_tags
        finite = "allow-nan" if tags.allow_nan else not tags.pairwise
        checked = validated(self, X, ensure_all_finite=finite)
        sample = Sample.of(checked, X, self.metric, self.linkage)
        rows, weights = weighted_rows(sample_weight, len(sample.X), sample.names)
        if rule == "n_clusters":
            count = as_count(self.n_clusters, rule, most=len(rows))
        else:
            threshold = as_real(self.distance_threshold, rule, least=0, infinite=True)

        source = sample.source(rows)
        graph, self.n_connected_components_ = connected_graph(self.connectivity, sample, rows)
        build = check_memory(self.memory).cache(_tree_and_heights)
        tree, heights = build(self.linkage, weights, graph, source)
        tree.names = tree._first_names = None if sample.names is None else sample.names[rows]
        shape = tree._shape
        if rule == "n_clusters":
            is_kept = first_merges(shape, as_cluster_count(count, shape))
        else:
            is_kept = subtree_max(shape.children, heights) < threshold

        if rule == "distance_threshold" or self.compute_distances:
            self.distances_ = heights
        self.dendrogram_, self.children_ = tree, shape.children.copy()
        self.n_leaves_, self.n_clusters_ = len(rows), len(rows) - int(is_kept.sum())
        self.labels_ = sklearn_labels(shape, is_kept)
        if len(rows) < len(sample.X):
            self.labels_ = self._with_rows_left_out(sample, rows)
        return self

    def _with_rows_left_out(self, sample: Sample, rows: Indices) -> Indices:
        n, tree = len(sample.X), self.dendrogram_
        labels, others = index_zeros(n), np.delete(index_range(n), rows)
        labels[rows] = self.labels_
        if sample.condensed is None and tree.method in METHODS:
            cut = tree._clustering(tree._shape, Cut(self.labels_, self.n_clusters_))
            labels[others] = cut.predict(sample.X[others])
        else:  # the method cannot place a new point, so its nearest row does
            with Team() as team:
                places = among_columns(sample.pairs(team), others, rows, team).nearest(1)[0][:, 0]
            labels[others] = np.append(self.labels_, -1)[places]
        return labels
