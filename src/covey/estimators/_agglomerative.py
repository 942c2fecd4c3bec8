"""The estimator for agglomerative clustering."""

import heapq
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import pairwise_distances
from sklearn.utils.validation import check_memory, validate_data

from covey._core.arguments import as_count, as_real, the_one_given
from covey._core.arrays import (
    Floats,
    Indices,
    Table,
    group_rows,
    identity,
    indices,
    least_in_groups,
)
from covey._core.points import Points
from covey._core.tables import column_names, row_names
from covey._core.team import Team
from covey._core.warn import warn
from covey._dendrogram.dendrogram import Dendrogram
from covey._dendrogram.observations import CENTRE_METHODS
from covey._hierarchy.agglomerate import agglomerate
from covey._hierarchy.connectivity import as_edges
from covey._hierarchy.methods import METHODS
from covey._proximity.matrices import linkage_pairs
from covey._proximity.measure import fit_measure
from covey._proximity.metric import Metric, as_metric
from covey._proximity.pairs import Pairs, SubsetPairs
from covey._proximity.registry import CANONICAL_NAMES
from covey._proximity.selection import scan_nearest
from covey.estimators._inputs import unmasked, weighted_rows


def _nearest(pairs: Pairs, rows: Indices, columns: Indices, team: Team) -> tuple[Indices, Floats]:
    places, distances = scan_nearest(SubsetPairs(pairs, rows, columns), 1, team, False)
    return places[:, 0], distances[:, 0]


def _bridges(pairs: Pairs, rows: Indices, components: Indices, team: Team) -> list[Indices]:
    """The closest pair of rows between each two components."""
    count = int(components.max()) + 1
    (members, starts), bridges = group_rows(components, count), []
    for component in range(1, count):
        earlier, own = (
            members[: starts[component]],
            members[starts[component] : starts[component + 1]],
        )
        places, distances = _nearest(pairs, rows[earlier], rows[own], team)
        best = least_in_groups(distances, components[earlier], component)
        bridges.append(np.column_stack([earlier[best], own[places[best]]]))
    return bridges


def sklearn_labels(tree: Dendrogram, count: int) -> Indices:
    """scikit-learn numbers the clusters by their place in a heap from which merges are undone."""
    shape, labels = tree._shape, tree.cut(n_clusters=count).labels
    heap = [2 - 2 * shape.n]
    for first, second in shape.children[::-1][: count - 1].tolist():
        heapq.heappush(heap, -first)
        heapq.heapreplace(heap, -second)
    numbers = indices(count)
    numbers[labels[shape.leaves[shape.starts[np.negative(heap)]]]] = identity(count)
    return numbers[labels]


class AgglomerativeClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.agglomerate`.

    ``linkage`` may also be "weighted", "centroid", "median" or a `covey.LanceWilliams`, and
    ``metric`` any of covey's. ``fit`` takes ``sample_weight``: a row of weight 0 is left out of the
    tree, and then given the closest cluster. ``dendrogram_`` is the tree, which is always complete.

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

    def _matrix(self, X: Floats) -> Floats | None:
        """The distances, if they are given or only scikit-learn can measure them."""
        if self.metric == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"with metric='precomputed', X must be square, not {X.shape}")
            return X
        if isinstance(self.metric, str) and self.metric.lower() not in CANONICAL_NAMES:
            if self.linkage in CENTRE_METHODS:
                raise ValueError(
                    f"{self.linkage} linkage needs a Euclidean metric, not {self.metric!r}"
                )
            return np.asarray(pairwise_distances(X, metric=self.metric))
        return None

    def _pairs(self, X: Floats, condensed: Floats | None, team: Team) -> Pairs:
        if condensed is not None:
            return linkage_pairs(condensed, None, team)[0]
        points, _, measure = fit_measure(Points(X, None, self._columns), as_metric(self.metric))
        return measure.space(points, team).pairs()

    def _graph(self, X: Floats, condensed: Floats | None, rows: Indices) -> Any:
        """The connectivity among these rows, made connected as scikit-learn makes it."""
        self.n_connected_components_ = 1
        if self.connectivity is None:
            return None

        def graph_of(edges: Indices, n: int) -> Any:
            return sparse.csr_array((np.ones(len(edges)), edges.T.astype(np.int32)), shape=(n, n))

        given = self.connectivity(X) if callable(self.connectivity) else self.connectivity
        graph = graph_of(as_edges(given, len(X)), len(X))[rows][:, rows]
        self.n_connected_components_, components = connected_components(graph, directed=False)
        if self.n_connected_components_ == 1:
            return graph
        warn(
            "the number of connected components of the connectivity matrix is "
            f"{self.n_connected_components_} > 1; joining each two by their closest rows"
        )
        with Team() as team:
            bridges = _bridges(
                self._pairs(X, condensed, team), rows, components.astype(np.intp), team
            )
        return graph + graph_of(np.concatenate(bridges), len(rows))

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Build the tree and cut it."""
        rule = the_one_given(n_clusters=self.n_clusters, distance_threshold=self.distance_threshold)
        names, allows_nan = row_names(X), self.__sklearn_tags__().input_tags.allow_nan
        self._columns = column_names(X)
        X = validate_data(
            self,
            unmasked(X),
            ensure_min_samples=2,
            ensure_all_finite="allow-nan" if allows_nan else True,
        )
        rows, weights = weighted_rows(sample_weight, len(X))
        if rule == "n_clusters":
            count = as_count(self.n_clusters, rule, most=len(rows))
        else:
            threshold = as_real(self.distance_threshold, rule, least=0, infinite=True)

        condensed, floor, is_whole = None, 0.0, len(rows) == len(X)
        if (matrix := self._matrix(X)) is None:
            if not is_whole:
                with Team() as team:  # so that an error names a row by its place in all of X
                    self._pairs(X, None, team)
            points = Points(X if is_whole else X[rows], None, self._columns)
            source = {"X": points, "metric": self.metric}
        else:  # scikit-learn reads above the diagonal alone, and lets values be negative
            condensed = squareform(matrix, checks=False)
            if (
                self.linkage in ("single", "complete", "average", "weighted")
                and condensed.min() < 0
            ):
                floor = float(condensed.min())
                condensed = condensed - floor
            kept = condensed if is_whole else squareform(squareform(condensed)[np.ix_(rows, rows)])
            source = {"distances": kept}
        tree = self.dendrogram_ = check_memory(self.memory).cache(agglomerate)(
            method=self.linkage,
            weights=weights,
            connectivity=self._graph(X, condensed, rows),
            **source,
        )
        tree.names = None if names is None else names[rows]

        heights = tree.linkage_matrix[:, 2] + floor
        if rule == "distance_threshold":
            count = 1 + int(np.count_nonzero(heights >= threshold))
        if rule == "distance_threshold" or self.compute_distances:
            self.distances_ = heights
        self.children_ = tree.linkage_matrix[:, :2].astype(np.intp)
        self.n_leaves_, self.n_clusters_, self.labels_ = (
            len(rows),
            count,
            sklearn_labels(tree, count),
        )
        if not is_whole:
            self.labels_ = self._with_rows_left_out(X, condensed, rows)
        return self

    def _with_rows_left_out(self, X: Floats, condensed: Floats | None, rows: Indices) -> Indices:
        labels, others = indices(len(X)), np.delete(identity(len(X)), rows)
        labels[rows] = self.labels_
        if condensed is None and self.dendrogram_.method in METHODS:
            cut, numbers = (
                self.dendrogram_.cut(n_clusters=self.n_clusters_),
                indices(self.n_clusters_),
            )
            numbers[cut.labels] = self.labels_
            labels[others] = numbers[cut.predict(X[others])]
        else:  # the method cannot place a new point, so its nearest row does
            with Team() as team:
                places = _nearest(self._pairs(X, condensed, team), others, rows, team)[0]
            labels[others] = self.labels_[places]
        return labels
