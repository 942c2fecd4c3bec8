"""Phase 3: clustering the tree's entries."""

import inspect
from typing import Any

import numpy as np

from covey._affinity.propagation import affinity_propagation
from covey._birch.features import Features
from covey._birch.result import CentroidClustering
from covey._clusters.centres import Centres
from covey._data.moments import dataset_of
from covey._inputs.labelled import Points
from covey._inputs.layout import Layout
from covey._linkage.build import average_of_summaries
from covey._linkage.methods import METHODS, OTHER_NAMES, LanceWilliams
from covey._tree.agglomerate import agglomerate
from covey._tree.dendrogram import Dendrogram
from covey._utils.arguments import as_choice, as_count
from covey._utils.arrays import Floats, Indices, index_full, index_range
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import group_moments

_TREATMENTS = ("centroids", "weighted", "features")
_BY_FEATURES = ("ward", "average")


def _takes_weights(clusterer: Any) -> bool:
    methods = clusterer.fit_predict, getattr(clusterer, "fit", clusterer.fit_predict)
    return any("sample_weight" in inspect.signature(method).parameters for method in methods)


def as_treatment(method: Any, treat_as: str | None) -> str:
    """Check the method, and settle how it sees the entries."""
    is_clusterer = hasattr(method, "fit_predict")
    if not is_clusterer and not isinstance(method, LanceWilliams):
        as_choice(method, "method", (*METHODS, "affinity"), equals=OTHER_NAMES)
    knows_features = isinstance(method, str) and method in _BY_FEATURES
    knows_weights = not is_clusterer or _takes_weights(method)
    suits = {"centroids": True, "weighted": knows_weights, "features": knows_features}
    possible = [treatment for treatment in _TREATMENTS if suits[treatment]]
    if treat_as is not None and as_choice(treat_as, "treat_as", _TREATMENTS) not in possible:
        raise ValueError(
            f"treat_as={treat_as!r} does not suit method {method!r}: 'features' needs ward or "
            "average, and 'weighted' a clusterer that takes sample_weight"
        )
    return treat_as or possible[-1]


def _by_clusterer(clusterer: Any, centroids: Floats, weights: Floats | None) -> Indices:
    options = {} if weights is None else {"sample_weight": weights.copy()}
    given = np.asarray(clusterer.fit_predict(centroids.copy(), **options))
    if given.shape != (len(centroids),) or given.dtype.kind not in "iu" or given.max() < 0:
        raise ValueError(
            f"method's fit_predict must return an integer for each of {len(centroids)} entries, "
            "not all of them -1"
        )
    labels = index_full(len(given), fill=-1)
    labels[given >= 0] = np.unique(given[given >= 0], return_inverse=True)[1]
    return labels


def _label_entries(
    features: Features, n_clusters: int | None, method: Any, treatment: str, shared: dict[str, Any]
) -> tuple[Indices, Dendrogram | None]:
    centroids, weights = features.centroids, None if treatment == "centroids" else features.weights
    if hasattr(method, "fit_predict"):
        return _by_clusterer(method, centroids, weights), None
    if n_clusters is not None and as_count(n_clusters, "n_clusters") > len(features):
        raise ValueError(
            f"n_clusters must be at most {len(features)}, the tree's entries, not {n_clusters}; "
            "unless the data has no more distinct rows, raise max_entries or lower the threshold"
        )
    if method == "affinity":
        found = affinity_propagation(
            Points(centroids), n_clusters=n_clusters, weights=weights, **shared
        )
        return found.labels, None
    if n_clusters is None:
        return index_range(len(features)), None
    if treatment == "features" and method == "average":
        means = dataset_of(centroids)
        with ThreadPool(**shared) as pool:
            Z = average_of_summaries(means, features.weights, features.radii**2, pool)
        tree = Dendrogram(Z, None, "average", None)
    else:  # Ward on weighted centroids merges by D4
        weights = None if features.weights.max() == 1 else weights
        tree = agglomerate(Points(centroids), method, weights=weights, **shared)
    return tree.cut(n_clusters=n_clusters).labels, tree


def cluster_entries(
    features: Features,
    layout: Layout,
    metric: str,
    n_clusters: int | None,
    method: Any,
    treat_as: str | None,
    **shared: Any,
) -> CentroidClustering:
    treatment = as_treatment(method, treat_as)
    labels, tree = _label_entries(features, n_clusters, method, treatment, shared)
    count = int(labels.max()) + 1
    weights, means, squares = group_moments(features.centroids, labels, count, features.weights)
    squares += np.bincount(labels + 1, features.deviations.sum(axis=1), count + 1)[1:]
    centres = Centres(means, np.sqrt(squares / weights), weights, layout, metric=metric)
    return CentroidClustering(centres.scaled(), labels, tree)
