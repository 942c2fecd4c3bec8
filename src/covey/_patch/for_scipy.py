"""SciPy's functions under the patch. Where `covey.scipy` differs from them, the call is left."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from covey._data.dataset import Dataset
from covey._linkage import plan
from covey._linkage.build import build_linkage
from covey._linkage.params import LinkageParams
from covey._linkage.ties import scipys_linkage
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.scipy import _trees
from covey.scipy._calls import (
    NO_GAIN,
    Measured,
    as_tree,
    require_many_pairs,
    rounds_alike,
    scipys_metric,
)
from covey.scipy._linkage import Build, ScipysPairs, linkage_of, scipys_distances

# Under these rows and above these cells, checking and packing takes longer than SciPy's `pdist`.
_MIN_ROWS, _FEW_CELLS = 32, 5000


def require_gain(X: Table, metric: Any) -> None:
    """A user's function must also be called just as often, and raise as it does."""
    require(not callable(metric), "the metric is a function")
    shape: tuple[int, ...] = getattr(X, "shape", ())
    is_long = len(shape) == 2 and shape[0] < _MIN_ROWS and shape[0] * shape[1] > _FEW_CELLS
    require(not is_long, NO_GAIN)


def _with_scipys_ties(params: LinkageParams, dataset: Dataset | None, pairs: ScipysPairs) -> Floats:
    """Wherever SciPy could have run at all. The default budget is half of the memory."""
    machine = Budget(2 * params.budget.limit)
    if dataset is None or plan.affords_scipys_ties(params.method, params.n, False, machine):
        return scipys_linkage(params, dataset, pairs).Z
    return build_linkage(params, dataset)


def linkage_by(build: Build, y: Table, method: Any, metric: Any) -> Floats:
    require_gain(y, metric)
    with ThreadPool() as pool:
        Z = linkage_of(y, method, metric, Budget.of(None), pool, build)
    return linkage_by(build, scipys_distances(y, metric), method, metric) if Z is None else Z


def linkage(
    y: Table, method: Any = "single", metric: Any = "euclidean", optimal_ordering: Any = False
) -> Any:
    Z = linkage_by(_with_scipys_ties, y, method, metric)
    return hierarchy.optimal_leaf_ordering(Z, y, metric) if optimal_ordering else Z


def optimal_leaf_ordering(Z: Table, y: Table, metric: Any = "euclidean") -> Any:
    raise ValueError("covey's order can be shorter than SciPy's")


def cophenet(Z: Table, Y: Table | None = None) -> Any:
    require(Y is None or np.asarray(Y).dtype == np.float64, "SciPy sums Y in its own type")
    return _trees.cophenet_of(Z, Y)


def cut_tree(Z: Table, n_clusters: Any = None, height: Any = None) -> Any:
    shape = as_tree(Z)
    require(np.array_equal(shape.peaks, np.asarray(Z)[:, 2]), "Z has an inversion")
    cuts = _trees.cuts_of(shape, n_clusters, height)
    require(np.all(cuts[-1, 1:] < shape.n - 1), "a cut that merges nothing is not the first")
    return cuts


def _distances(X: Table, Y: Table | None, metric: Any, options: dict[str, Any], out: Any) -> Any:
    ours = scipys_metric(metric, options)
    require(rounds_alike(ours), "covey rounds that metric differently")
    return Measured.of(X, Y, ours).distances(out)


def pdist(X: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any) -> Any:
    require_gain(X, metric)
    return _distances(X, None, metric, kwargs, out)


def cdist(
    XA: Table, XB: Table, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any
) -> Any:
    require_many_pairs(XA, XB)
    return _distances(XB, np.asanyarray(XA), metric, kwargs, out)
