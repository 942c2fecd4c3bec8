"""fastcluster's functions under the patch.

It breaks ties in its own way, so those are left. Only its single linkage of a matrix is SciPy's.
"""

from typing import Any

from covey._data.dataset import Dataset
from covey._linkage.params import LinkageParams
from covey._linkage.ties import untied_linkage
from covey._patch import for_scipy
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Table
from covey.scipy._calls import as_array
from covey.scipy._linkage import ScipysPairs

# `linkage_vector` has formulas of its own, and some of the others are not SciPy's.
_VECTOR_METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebychev", "cosine", "correlation")


def _untied(params: LinkageParams, dataset: Dataset | None, pairs: ScipysPairs) -> Floats:
    if dataset is None:
        raise ValueError("a distance is negative")
    if (Z := untied_linkage(params, dataset)) is None:
        raise ValueError("merges tie, and fastcluster has its own order for those")
    return Z


def linkage(
    X: Table, method: Any = "single", metric: Any = "euclidean", preserve_input: Any = True
) -> Any:
    if method == "single":
        return for_scipy.linkage(X, method, metric)
    return for_scipy.linkage_by(_untied, X, method, metric)


def linkage_vector(
    X: Table, method: Any = "single", metric: Any = "euclidean", extraarg: Any = None
) -> Floats:
    require(as_array(X).ndim == 2, "X is no table")
    require(method in ("single", "ward", "centroid", "median"), "it does not have that method")
    require(metric in _VECTOR_METRICS and extraarg is None, "it has its own form of that metric")
    return for_scipy.linkage_by(_untied, X, method, metric)
