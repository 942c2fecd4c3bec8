"""What the estimators by density share: scikit-learn's metrics and matrices, and `predict`."""

from typing import Any

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from covey._distance.metrics.metric import Metric, as_metric
from covey._inputs.labelled import Labelled
from covey._inputs.matrices import by_row_and_column
from covey._inputs.sparse import is_sparse
from covey._utils.arguments import as_choice, require
from covey._utils.arrays import Indices, Table
from covey.estimators._inputs import WeightedEstimator, accepted, relabelled, validated_points

# The names that only scikit-learn has. Its estimators pass no gap on to nan_euclidean.
_EQUALS = {
    "p": "minkowski",
    "infinity": "chebyshev",
    "sokalmichener": "rogerstanimoto",
    "nan_euclidean": "euclidean",
}
TREES = {"kd_tree": KDTree, "ball_tree": BallTree}


def _equal_of(metric: Any) -> Any:
    return _EQUALS.get(metric, metric) if isinstance(metric, str) else metric


class DensityEstimator(ClusterMixin, WeightedEstimator):  # type: ignore[misc]
    metric: Any
    metric_params: dict[str, Any] | None
    algorithm: str
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = self.metric == "precomputed", True
        return tags

    def _metric(self, **defaults: Any) -> Metric | None:
        """None for a matrix."""
        as_choice(self.algorithm, "algorithm", ("auto", "brute", *TREES))
        if self.metric == "precomputed":
            return None
        name = _equal_of(self.metric)
        params = (defaults if name == "minkowski" else {}) | (self.metric_params or {})
        if name == "mahalanobis" and "V" in params:
            params["cov"] = params.pop("V")
        if name in ("cosine", "correlation"):
            params.setdefault("zero", "far")
        return as_metric(name, **params)

    def _checked(self, X: Table, metric: Metric | None, **options: Any) -> tuple[Table, Labelled]:
        """What scikit-learn makes of X, and X as it was given."""
        given = accepted(X, _equal_of(self.metric))
        kind = "precomputed" if metric is None else metric
        if metric is None or metric.allows_gaps:
            options = {"ensure_all_finite": metric is not None and "allow-nan"} | options
        checked = validated_points(self, given, kind, **options)
        return checked if metric is not None else _as_matrix(checked, given), given

    def _points(self, X: Table, given: Labelled) -> Labelled:
        return relabelled(X, given.columns, given.is_declared)

    def _predict(self, X: Table) -> Indices:
        raise NotImplementedError

    @available_if(lambda self: self.metric != "precomputed")  # type: ignore[untyped-decorator]
    def predict(self, X: Table) -> Indices:
        """Each new row's cluster, or -1. The clusters do not change."""
        check_is_fitted(self)
        return self._predict(X)


def _as_matrix(X: Table, given: Labelled) -> Table:
    """A square one, whose diagonal does not count."""
    is_dense = not is_sparse(X)
    require(
        not (is_dense and np.isnan(X.min())),
        "np.nan values found in precomputed-dense X; write inf for a pair that must stay apart",
    )
    require(
        X.shape[0] == X.shape[1],
        f"The precomputed distance matrix must be square, but X has shape {X.shape}; points need "
        "another metric",
    )
    if is_dense and (X := by_row_and_column(X, given, None, "X")[0]).diagonal().any():
        np.fill_diagonal(X := X.copy(), 0)
    return X
