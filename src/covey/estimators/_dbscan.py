"""The estimator for DBSCAN."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np

from covey._clusters.by_density import NearestCore
from covey._clusters.clustered import Observations
from covey._data.dataset import Dataset
from covey._data.kinds import fit_metric
from covey._data.precomputed import PrecomputedDataset
from covey._density.reach import Reach
from covey._inputs.graphs import stored_distances
from covey._inputs.matrices import as_distances
from covey._inputs.sparse import is_sparse
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._neighbors.cores import Density
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Indices, Table, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.estimators._density import DensityEstimator
from covey.estimators._inputs import as_sample_weights, relabelled, rows_of


def _reach_of(params: LinkageParams, source: Dataset | Graph) -> Reach:
    """A weight of 0 or less, and pairs that differ by direction, need each row's own neighbors."""
    if isinstance(source, Dataset):
        if source.is_symmetric and params.sizes.min() > 0:
            return Reach.of(params, source)
        source = params.index_of(source).within(params.max_height, params.budget)
    return Reach.of_graph(params, source, is_directed=True)


class DBSCAN(DensityEstimator):
    """scikit-learn's estimator of this name, on `covey.dbscan`.

    ``metric`` may be any of covey's, on any kind of X. ``algorithm`` and ``leaf_size`` have no
    effect, and ``n_jobs`` is by default all threads. A border row goes to its nearest core row, and
    so does a new one in ``predict``. As in scikit-learn, it keeps the core rows alone. A
    ``sample_weight`` may be 0 or negative, and then the pairs within ``eps`` are stored.

    >>> model = covey.estimators.DBSCAN(1.5, min_samples=3).fit([[0], [1], [2], [9]])
    >>> model.labels_, model.core_sample_indices_, model.predict([[2.4], [2.6]])
    (array([ 0,  0,  0, -1]), array([1]), array([ 0, -1]))
    """

    __metadata_request__fit: ClassVar = {"sample_weight": None}

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Find the core rows and their clusters."""
        radius, metric = as_real(self.eps, "eps", above=0, infinite=True), self._metric(p=self.p)
        density, budget = Density(as_count(self.min_samples, "min_samples")), Budget.of(None)
        if self.p is not None and "p" in (self.metric_params or ()):
            warnings.warn(
                "Parameter p is found in metric_params. The corresponding parameter from __init__ "
                "is ignored.",
                SyntaxWarning,
                stacklevel=2,
            )
        X, given = self._checked(X, metric)
        n, points = X.shape[0], None
        if metric is None and X.dtype == np.float32:  # which NumPy compares in its own type
            radius = float(np.float32(min(radius, float(np.finfo(np.float32).max))))
        weights = None
        if sample_weight is not None:
            weights = as_sample_weights(sample_weight, n, given.names)
        source: Dataset | Graph
        with ThreadPool(self.n_jobs) as pool:
            params = LinkageParams(
                METHODS["single"], n, budget, pool, weights, None, radius, density=density
            )
            if metric is not None:
                advice = "Set metric='precomputed'"
                points, _, measure = fit_metric(
                    self._points(X, given), metric, budget=budget, for_matrix=advice, sorts=True
                )
                source = measure.dataset(points, pool)
            elif is_sparse(X):
                source = stored_distances(X, "distances", "X", is_square=True)
            else:
                matrix = as_distances(relabelled(X, None, True), pool, is_symmetric=False)
                source = PrecomputedDataset.of(matrix, matrix.is_about_symmetric(), floor=0.0)
            reach = _reach_of(params, source)
        self.labels_, cores = reach.labels(params.sizes, points)
        self.core_sample_indices_ = np.flatnonzero(reach.is_core)
        self.components_ = rows_of(X, self.core_sample_indices_)
        if points is not None:
            measure, points = measure.for_only(points.take(cores))
            kept = Observations(points, measure), self.labels_[cores], index_range(len(cores))
            self._predictor = NearestCore(*kept, radius)
        return self

    def fit_predict(
        self, X: Table, y: object = None, sample_weight: Table | None = None
    ) -> Indices:
        """Fit, and give ``labels_``."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def _predict(self, X: Table) -> Indices:
        points = self._points(*self._checked(X, self._metric(), reset=False))
        with ThreadPool(self.n_jobs) as pool:
            return self._predictor(points, pool)
