"""Exact, fast clustering: proximity, linkage, density, affinity propagation, BIRCH, taxonomies."""

from importlib import import_module
from typing import Any

from covey import _released  # noqa: F401
from covey._affinity.history import History
from covey._affinity.propagation import affinity_propagation, preference_range
from covey._affinity.result import ExemplarClustering
from covey._birch.features import ClusteringFeature, Features
from covey._birch.phases import birch
from covey._birch.result import CentroidClustering
from covey._birch.tree import CFTree
from covey._clusters.clustering import Clustering
from covey._density.dbscan import DensityClustering, dbscan
from covey._density.hdbscan import hdbscan
from covey._distance.metrics.metric import Metric
from covey._inputs.bits import Bits
from covey._inputs.labelled import Points
from covey._linkage.methods import LanceWilliams
from covey._loading import load
from covey._page.explore import Page, explore
from covey._patch.patching import patch, unpatch
from covey._proximity.between_clusters import cluster_distance
from covey._proximity.distances import (
    cdist,
    cosine_similarity,
    distance_matrix,
    pdist,
    similarity_matrix,
)
from covey._proximity.graph import neighbor_graph, proximity_graph
from covey._proximity.scatter import Scatter, scatter
from covey._taxonomy.result import Taxonomy, taxonomy
from covey._tree.agglomerate import agglomerate, linkage
from covey._tree.comparison import Comparison
from covey._tree.dendrogram import Dendrogram, TreeClustering
from covey._tree.estimate import Estimate, estimate
from covey._tree.support import Support
from covey._utils.dispatch import show_config
from covey._utils.saving import publish
from covey._utils.warn import ConvergenceWarning

__all__ = [
    "Bits",
    "CFTree",
    "CentroidClustering",
    "Clustering",
    "ClusteringFeature",
    "Comparison",
    "ConvergenceWarning",
    "Dendrogram",
    "DensityClustering",
    "Estimate",
    "ExemplarClustering",
    "Features",
    "History",
    "LanceWilliams",
    "Metric",
    "Page",
    "Points",
    "Scatter",
    "Support",
    "Taxonomy",
    "TreeClustering",
    "affinity_propagation",
    "agglomerate",
    "birch",
    "cdist",
    "cluster_distance",
    "cosine_similarity",
    "dbscan",
    "distance_matrix",
    "estimate",
    "explore",
    "hdbscan",
    "linkage",
    "load",
    "neighbor_graph",
    "patch",
    "pdist",
    "preference_range",
    "proximity_graph",
    "scatter",
    "show_config",
    "similarity_matrix",
    "taxonomy",
    "unpatch",
]
publish(globals())


def __getattr__(name: str) -> Any:
    """What needs an extra, or is slow to import, loads when it is first used."""
    if name in ("distributed", "estimators", "plot", "scipy"):
        return import_module(f"covey.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("covey")
    raise AttributeError(f"module 'covey' has no attribute {name!r}")
