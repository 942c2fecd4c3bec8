"""load: whatever `save` wrote."""

from typing import Any

from covey._affinity.history import History
from covey._affinity.result import ExemplarClustering
from covey._birch.result import CentroidClustering
from covey._birch.tree import CFTree
from covey._clusters.clustering import Clustering
from covey._density.dbscan import DensityClustering
from covey._distance.metrics.metric import Metric
from covey._taxonomy.result import Taxonomy
from covey._tree.dendrogram import Dendrogram, TreeClustering
from covey._utils import archive
from covey._utils.arguments import require
from covey._utils.files import FilePath
from covey._utils.memory import Budget
from covey._utils.result_file import result_in

_RESULTS = (
    Dendrogram,
    Clustering,
    TreeClustering,
    DensityClustering,
    ExemplarClustering,
    CentroidClustering,
    Taxonomy,
)


def _item_in(arrays: archive.Arrays) -> Any:
    if "header" in arrays:
        (tree := CFTree()).__setstate__(arrays)
        return tree
    item = result_in(arrays, (*_RESULTS, Metric, History))
    require(isinstance(item, _RESULTS), "it holds no result")
    return item


def load(path: FilePath, *, max_memory: float | None = None) -> Any:
    """Read a `Dendrogram`, a `Clustering`, a `Taxonomy` or a `CFTree`. Nothing is unpickled.

    A file whose arrays exceed ``max_memory``, by default half of the machine's, is refused.

    >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).save("groups.npz")
    >>> covey.load("groups.npz").predict([[9]])
    array([1])
    """
    return archive.read(path, "a result that covey saved", _item_in, Budget.of(max_memory))
