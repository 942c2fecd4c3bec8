"""The estimator for agglomerative clustering."""

import copy
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from covey._clusters.clustered import Clustered
from covey._clusters.prediction import Unpredictable
from covey._distance.metrics.metric import Metric, as_metric
from covey._inputs.labelled import labelled
from covey._inputs.lookalikes import looks_like_matrix
from covey._inputs.names import shown
from covey._inputs.points import as_points
from covey._inputs.rounding import ROOT_SHARE
from covey._inputs.weights import WEIGHT_RANGE
from covey._linkage.methods import as_method
from covey._tree.completion import completed
from covey._tree.cuts import Cut, as_cluster_count, first_merges, level_above
from covey._tree.dendrogram import TreeClustering
from covey._tree.rules import ByCount, ByLimits, Rule
from covey._tree.shape import Shape
from covey._tree.walks import flat_labels, subtree_max
from covey._utils.arguments import as_count, as_real, the_one_given
from covey._utils.arrays import Indices, Mask, Table, index_range, index_zeros, renumbered
from covey._utils.saving import State
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import warn
from covey.estimators._connectivity import connected_graph
from covey.estimators._inputs import (
    WeightedEstimator,
    accepted,
    is_foreign,
    names_kept,
    validated_points,
    weighted_rows,
)
from covey.estimators._labels import labels_by_age, prims_sides, sklearn_labels
from covey.estimators._sample import Sample
from covey.estimators._trees import cached_tree

# Up to this many rows the whole tree takes a few seconds at most, and gives scikit-learn's numbers.
_WHOLE_TREE_ROWS = 15_000
_OF_WHOLE_TREE = ("dendrogram_", "children_", "distances_")


class AgglomerativeClustering(ClusterMixin, WeightedEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.agglomerate`.

    ``linkage`` may also be "weighted", "centroid", "median" or a `covey.LanceWilliams`, and
    ``metric`` any of covey's, on any kind of X; a function is called once on the table, as there,
    unless it needs two rows. ``fit`` takes ``sample_weight``: a row of weight 0 is left out of the
    tree, and joins its nearest row. A precomputed X may be sparse, with ``absent`` as in
    `covey.agglomerate`. ``n_jobs`` is the threads to use, by default all.

    ``dendrogram_`` is the whole tree, and ``clustering_`` its cut, which can ``predict``. Above
    15,000 points, ``distance_threshold`` stops the work there unless ``compute_full_tree=True``.
    Clusters are then numbered by their first row, ties may break in another way, and the rest of
    the tree is built when ``dendrogram_``, ``children_`` or ``distances_`` is first read, or
    the estimator is pickled. As in scikit-learn, a pickle holds no rows; to ``predict`` later,
    save ``clustering_`` itself.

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
        n_jobs: int | None = None,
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
        self.n_jobs = n_jobs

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
        given = accepted(plain := labelled(X), self.metric)
        checked = validated_points(self, given, self.metric, ensure_all_finite=self._finiteness)
        sample = Sample.of(checked, given, self.metric, self.linkage, self.n_jobs)
        if given.is_declared > plain.is_declared and sample.is_points and _is_hollow(checked):
            warn(
                "X looks like a distance matrix, but is taken as points, as in scikit-learn; for a "
                "matrix, set metric='precomputed'"
            )
        return self._fit(sample, sample_weight)

    @property
    def _finiteness(self) -> str | bool:
        tags = self.__sklearn_tags__().input_tags
        return "allow-nan" if tags.allow_nan else not tags.pairwise

    def _fit(self, sample: Sample, sample_weight: Table | None) -> Self:
        rule = the_one_given(n_clusters=self.n_clusters, distance_threshold=self.distance_threshold)
        rows, weights = weighted_rows(sample_weight, len(sample), sample.names)
        source = sample.source(rows, self.absent)
        if rule == "n_clusters":
            count = as_count(self.n_clusters, rule, most=len(rows))
        else:
            threshold = as_real(self.distance_threshold, rule, least=0, infinite=True)
            if self._may_stop(sample):
                source["max_height"] = math.nextafter(threshold, 0)

        graph, self.n_connected_components_ = connected_graph(self.connectivity, sample, rows)
        tree, children, heights, lacks_sides = cached_tree(
            self.memory, self.linkage, len(rows), weights, graph, source, self.n_jobs
        )
        tree._first_names = names_kept(sample.names, rows)
        tree.names = shown(tree._first_names)
        shape = tree._shape
        if rule == "n_clusters":
            is_kept = first_merges(shape, as_cluster_count(count, shape))
        elif self.linkage == "ward" and graph is not None:
            # The tree is scikit-learn's, which undoes as many merges as are too high.
            is_kept = first_merges(shape, 1 + int(np.count_nonzero(heights >= threshold)))
        else:
            is_kept = subtree_max(shape.children, heights) < threshold
        if lacks_sides:
            with ThreadPool(self.n_jobs) as pool:
                children = prims_sides(shape, is_kept, tree._dataset(None, pool).pairs(), pool)

        for name in (*_OF_WHOLE_TREE, "_stopped_tree"):
            self.__dict__.pop(name, None)
        if tree.max_height is None:
            labels = self._numbered(Shape(children, shape.heights), is_kept)
            level = level_above(shape, is_kept)
            self.dendrogram_, self.children_ = tree, children
            if rule == "distance_threshold" or self.compute_distances:
                self.distances_ = heights
        else:
            labels, level = flat_labels(shape.children, is_kept)[0], tree.max_height
            self._stopped_tree = tree
        self.n_leaves_, self.n_clusters_ = len(rows), len(rows) - int(is_kept.sum())
        cut = Cut(labels, self.n_clusters_, level)
        self.clustering_ = tree._clustering(shape, cut, self._rule())
        if len(rows) < len(sample):
            self.clustering_ = _with_rows_left_out(self.clustering_, sample, rows)
        self.labels_ = self.clustering_.labels.copy()
        return self

    def _rule(self) -> Rule:
        if self.distance_threshold is not None:
            return ByLimits(math.nextafter(self.distance_threshold, -math.inf))
        assert self.n_clusters is not None
        return ByCount(self.n_clusters)

    def _numbered(self, shape: Shape, is_kept: Mask) -> Indices:
        """Along a graph scikit-learn may stop at ``n_clusters``, and then numbers otherwise."""
        if self.connectivity is None or self.n_clusters is None:
            return sklearn_labels(shape, is_kept)
        is_whole = self.compute_full_tree
        if is_whole == "auto":
            is_whole = self.n_clusters < max(100, shape.n / 50)
        return (sklearn_labels if is_whole else labels_by_age)(shape, is_kept)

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
        if name in _OF_WHOLE_TREE:
            self._complete()
        return object.__getattribute__(self, name)

    def _complete(self) -> None:
        """Threads that come together each build the same tree, and the first is kept."""
        if (stopped := vars(self).get("_stopped_tree")) is not None:
            tree = completed(stopped, self.n_jobs)
            parts = tree, tree._shape.children.copy(), tree.linkage_matrix[:, 2].copy()
            for name, part in zip(_OF_WHOLE_TREE, parts, strict=True):
                self.__dict__.setdefault(name, part)
            self.__dict__.pop("_stopped_tree", None)

    def __getstate__(self) -> State:
        self._complete()
        state: State = super().__getstate__()
        if "dendrogram_" in (kept := state["attributes"]):
            kept["dendrogram_"] = self.dendrogram_._without_points()
        if "clustering_" in kept:
            kept["clustering_"] = _without_rows(self.clustering_)
        return state


def _is_hollow(X: Table) -> bool:
    is_square = isinstance(X, np.ndarray) and X.shape == (len(X), len(X)) and X.dtype.kind in "iuf"
    is_zero = is_square and np.abs(X.diagonal()).max() <= ROOT_SHARE * np.abs(X).max()
    return bool(is_zero) and looks_like_matrix(as_points(X, allow_gaps=True))


def _without_rows(cut: TreeClustering) -> TreeClustering:
    slim, kept = copy.copy(cut), cut._clustered
    if kept.points is not None and kept.measure is not None:
        measure = kept.measure.for_only(kept.points.take(index_zeros(0)))[0]
        slim._clustered = replace(kept, points=None, measure=measure)
    if hasattr(cut._predictor, "observations"):
        try:
            with ThreadPool() as pool:
                slim._predictor = cut._predictor.without_points(pool)
        except ValueError:
            slim._predictor = Unpredictable(
                "a pickled estimator holds no rows; save or pickle its clustering_ itself, or use "
                "Clustering.from_labels(model.labels_, X, metric=model.metric)"
            )
    return slim


def _with_rows_left_out(cut: TreeClustering, sample: Sample, rows: Indices) -> TreeClustering:
    labels, others = index_zeros(len(sample)), np.delete(index_range(len(sample)), rows)
    labels[rows] = cut.labels
    if sample.is_points:
        labels[others] = cut.predict(sample.points(others), n_jobs=sample.n_jobs)
    else:
        labels[others] = renumbered(sample.nearest_among(rows, others), cut.labels)
    # A weight must be positive, so these rows get the least that there is.
    weights, measure = np.full(len(sample), WEIGHT_RANGE[0]), cut._clustered.measure
    weights[rows] = cut._clustered.sizes(len(rows))
    points = None if measure is None else measure.admit(sample.points(), "X").copy()
    assert cut._origin is not None
    known = cut._predictor, Clustered(points, measure, weights), replace(cut._origin, rows=rows)
    return TreeClustering(Cut(labels, cut.n_clusters, cut.height), sample.names, *known)
