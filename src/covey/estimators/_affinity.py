"""The estimator for affinity propagation."""

from contextvars import copy_context
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from covey._affinity.preferences import tie_break
from covey._affinity.propagation import affinity_propagation
from covey._affinity.result import ExemplarClustering
from covey._core.arrays import Indices, Table, identity, indices
from covey._core.points import as_floats
from covey._core.tables import is_sparse
from covey._core.warn import convergence_category
from covey._proximity.distances import distance_matrix
from covey.estimators._inputs import unmasked, weighted_rows


def _as_scikit_learn(n: int, **arguments: Any) -> ExemplarClustering:
    """At damping 0.5 a run can be chaotic, so ties are broken as finely as rounding allows, which
    is about the size of scikit-learn's noise. Call this in a context of its own."""
    tie_break.set(2e-15 * n)
    convergence_category.set(ConvergenceWarning)
    return affinity_propagation(**arguments)


class AffinityPropagation(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.affinity_propagation`.

    ``affinity="euclidean"`` means minus the squared distance, as there; any other of covey's
    metrics means minus that distance. ``fit`` takes ``sample_weight``: a row of weight 0 is left
    out, and then predicted. ``affinity_matrix_`` is computed when it is read. The input is never
    changed, and ``random_state`` has no effect: ties are broken by a rule.

    >>> model = covey.estimators.AffinityPropagation().fit([[0], [1], [2], [10], [11], [12]])
    >>> model.cluster_centers_indices_
    array([1, 4])
    """

    def __init__(
        self,
        *,
        damping: float = 0.5,
        max_iter: int = 200,
        convergence_iter: int = 15,
        copy: bool = True,
        preference: Any = None,
        affinity: Any = "euclidean",
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.copy = copy
        self.preference = preference
        self.affinity = affinity
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        tags.input_tags.sparse = True
        return tags

    @property
    def _metric(self) -> Any:
        return "sqeuclidean" if self.affinity == "euclidean" else self.affinity

    def _similarities(self, X: Table) -> Table:
        return X if self.affinity == "precomputed" else 0.0 - distance_matrix(X, self._metric)

    @property
    def affinity_matrix_(self) -> Table:
        if not hasattr(self, "_training"):
            raise AttributeError("affinity_matrix_ exists after fit")
        matrix = self._similarities(self._training).copy()
        if not is_sparse(matrix):
            matrix[self._rows, self._rows] = self._result.preference
        return matrix

    def _preference(self, kept: Table, rows: Indices, n_given: int) -> dict[str, Any]:
        n = len(rows)
        if np.ndim(self.preference) == 1 and len(self.preference) == n_given:
            return {"preference": as_floats(self.preference, "preference")[rows]}
        if self.preference is not None or (self.affinity == "precomputed" and is_sparse(kept)):
            return {
                "preference": np.squeeze(self.preference).item()
                if np.size(self.preference) == 1
                else self.preference
            }
        # scikit-learn's median counts the diagonal. Among points, those are the n highest values.
        if self.affinity == "precomputed" or n < 3:
            return {"preference": float(np.median(self._similarities(kept)))}
        return {"quantile": (n * n - 1) / 2 / (n * n - n - 1)}

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Find the exemplars."""
        is_matrix = self.affinity == "precomputed"
        X = validate_data(
            self,
            unmasked(X),
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            copy=self.copy or not is_matrix,
        )
        n = X.shape[0]
        if is_matrix and X.shape[1] != n:
            raise ValueError(f"with affinity='precomputed', X must be square, not {X.shape}")
        rows, weights = weighted_rows(sample_weight, n)
        kept = X if len(rows) == n else X[rows][:, rows] if is_matrix else X[rows]
        result = copy_context().run(
            _as_scikit_learn,
            len(rows),
            **({"similarities": kept} if is_matrix else {"X": kept, "metric": self._metric}),
            **self._preference(kept, rows, n),
            weights=weights,
            damping=self.damping,
            max_iter=self.max_iter,
            convergence_iter=self.convergence_iter,
        )
        if self.verbose:
            print(
                f"Converged after {result.n_iter} iterations."
                if result.converged
                else "Did not converge"
            )
        self._training, self._result, self._rows = X, result, rows
        self.cluster_centers_indices_, self.n_iter_ = rows[result.exemplars], result.n_iter
        if not is_matrix:
            self.cluster_centers_ = X[self.cluster_centers_indices_]
        self.labels_, others = indices(n), np.delete(identity(n), rows)
        self.labels_[rows] = result.labels
        if len(others):
            self.labels_[others] = self._predict(X[others])
        return self

    def _predict(self, X: Table) -> Indices:
        return self._result.predict(X[:, self._rows] if self.affinity == "precomputed" else X)

    def predict(self, X: Table) -> Indices:
        """The nearest exemplar; if precomputed, from similarities to the training rows."""
        check_is_fitted(self)
        return self._predict(validate_data(self, unmasked(X), accept_sparse="csr", reset=False))
