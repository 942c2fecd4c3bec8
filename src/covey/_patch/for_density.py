"""scikit-learn's DBSCAN and HDBSCAN under the patch, with its borders and its ties."""

from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import validate_data

from covey._data.dataset import PairwiseDataset
from covey._distance.pairwise import ReachabilityDistances
from covey._inputs.labelled import declared
from covey._inputs.sparse import is_sparse
from covey._linkage.engines.chain import grow_from_first
from covey._neighbors.index import NeighborIndex
from covey._neighbors.registry import index_of
from covey._patch.for_sklearn import SUMMED_METRICS
from covey._utils.arguments import require
from covey._utils.arrays import Indices, Table, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.estimators._dbscan import DBSCAN
from covey.estimators._inputs import rows_of
from covey.scipy._calls import Measured, as_array, scipys_metric

# scikit-learn searches by products of rows above these columns, and up to these rows.
_TREE_COLUMNS, _FEW_ROWS = 15, 11
# It takes a far shorter row for zero under cosine, and its float32 overflows on far larger values.
_TINY, _HUGE = 1e-5, 1e15
_ENTRIES = 1 << 22  # of neighbor lists at once
_MINKOWSKI = {2: "euclidean", 1: "cityblock"}


def _doubt(model: Any, X: Table, metric: str, largest: float) -> float:
    """How far from eps a distance may be that scikit-learn's rounding puts on the other side."""
    eps, values = model.eps, X.data if is_sparse(X) else X
    if metric == "cosine":
        return 8 * float(np.finfo(np.float32 if X.dtype == np.float32 else np.float64).eps)
    is_whole = eps % 1 == 0 and largest < 1e6 and not np.any(values % 1)
    if is_whole and metric != "haversine" and model.algorithm != "ball_tree":
        return 0
    is_brute = model.algorithm == "brute" or is_sparse(X)
    is_brute |= model.algorithm == "auto" and (
        X.shape[1] > _TREE_COLUMNS or X.shape[0] <= _FEW_ROWS
    )
    products = X.shape[1] * largest**2 / eps if is_brute and metric == "euclidean" else 0
    is_narrow = is_brute and X.dtype == np.float32 and metric != "euclidean"
    return float(2e-15 * (products + largest) + (1e-6 if is_narrow else 1e-13) * eps)


def _labels_and_cores(model: DBSCAN, X: Table, weights: Table | None) -> tuple[Indices, Indices]:
    """A border row goes to the first of the clusters that reach it."""
    labels, cores = model.fit(X, sample_weight=weights).labels_, model.core_sample_indices_
    borders = np.setdiff1d(np.flatnonzero(labels >= 0), cores)
    if len(borders):
        kept, budget = model._predictor.observations, Budget.of(None)
        with ThreadPool(model.n_jobs) as pool:
            dataset = kept.dataset(pool, kept.measure.admit(declared(rows_of(X, borders))))
            graph = index_of(dataset, pool, budget).within(model.eps, budget)
        np.minimum.at(labels, borders[graph.rows], model._predictor.labels[graph.columns])
    return labels, cores


def dbscan(self: Any, X: Table, y: Any = None, sample_weight: Table | None = None) -> Any:
    """The answer is taken if it holds for every eps that rounding could mean."""
    require(isinstance(self.metric, str), "the metric is a function")
    require(not self.metric_params, "the metric has parameters")
    names = SUMMED_METRICS | {"cosine": "cosine", "haversine": "haversine"}
    metric = _MINKOWSKI.get(self.p) if self.metric == "minkowski" else names.get(self.metric)
    if metric is None:
        raise ValueError(f"the metric is {self.metric!r}")
    if sample_weight is not None:
        sample_weight = as_array(sample_weight).astype(np.float64)
        is_whole = np.all(abs(sample_weight) < _HUGE) and not np.any(sample_weight % 1)
        require(is_whole, "sums of these weights round differently")
    given = X = validate_data(self, X, accept_sparse="csr")
    if is_sparse(X):
        (X := X.copy()).sum_duplicates()
        require(X.nnz == given.nnz, "X stores a cell twice")
    is_searchable = metric != "haversine" or self.algorithm != "kd_tree"
    is_searchable &= metric != "cosine" or self.algorithm in ("auto", "brute")
    is_searchable &= not is_sparse(X) or (
        self.metric not in ("chebyshev", "minkowski", "haversine") and self.algorithm == "auto"
    )
    require(is_searchable, "that algorithm does not suit the metric or X")
    largest = max(float(X.max()), -float(X.min()))
    require(largest < _HUGE, "X could overflow")
    if metric == "cosine":
        lengths = row_norms(X if X.dtype.kind == "f" else X.astype(np.float32))
        require(lengths.min() > _TINY, "a row of X is zero, or nearly")
    doubt = _doubt(self, X, metric, largest)
    options = {"metric": metric, "n_jobs": self.n_jobs}
    require(doubt < self.eps < np.inf, "eps is within rounding of 0, or infinite")
    found = [
        _labels_and_cores(DBSCAN(eps, min_samples=self.min_samples, **options), X, sample_weight)
        for eps in {self.eps - doubt, self.eps + doubt}
    ]
    require(
        all(map(np.array_equal, found[0], found[-1])),
        "the result turns on distances that are within rounding of eps",
    )
    self.labels_, self.core_sample_indices_ = found[0]
    cores = self.core_sample_indices_
    self.components_ = given[cores].copy() if len(cores) else np.empty((0, X.shape[1]))
    return self


def hdbscan_of_rows(
    X: Table,
    algo: str,
    min_samples: int = 5,
    alpha: float = 1.0,
    metric: Any = "euclidean",
    leaf_size: int = 40,
    n_jobs: int | None = None,
    **metric_params: Any,
) -> Any:
    """Its single linkage tree. Mutual reachability always ties, and there the clusters follow from
    the order in which Prim's algorithm finds the edges."""
    from sklearn.cluster._hdbscan.hdbscan import MST_edge_dtype, _process_mst

    is_summed = isinstance(metric, str) and metric in SUMMED_METRICS and not metric_params
    require(is_summed, "scikit-learn has its own form of that metric")
    require(alpha == 1, "alpha is not 1")
    tables = Measured.of(X, None, scipys_metric(SUMMED_METRICS[metric], {}))
    require(min_samples <= len(X), "min_samples is more than the rows")
    with ThreadPool(n_jobs) as pool:
        pairs, cores = tables.pairs(pool), np.zeros(len(X))
        if min_samples > 1:
            index = NeighborIndex(PairwiseDataset(pairs), pool, Budget.of(None))
            for rows in np.array_split(index_range(len(X)), len(X) * min_samples // _ENTRIES + 1):
                cores[rows] = index.nearest(min_samples - 1, rows)[1][:, -1]
        edges = grow_from_first(ReachabilityDistances(pairs, cores), False, pool, by_edges=True)
    return _process_mst(np.asarray(np.rec.fromarrays(edges, MST_edge_dtype)))


def hdbscan_of_matrix(*args: Any, **kwargs: Any) -> Any:
    raise ValueError("with this metric or algorithm, covey can break ties differently")
