"""The estimator for affinity propagation."""

from contextvars import copy_context
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey._affinity.preferences import as_preference, tie_break
from covey._affinity.propagation import affinity_propagation
from covey._affinity.result import ExemplarClustering
from covey._clusters.by_exemplar import BestColumn, NearestExemplar
from covey._clusters.prediction import Predictor
from covey._inputs.labelled import declared, is_frame, labelled
from covey._inputs.layout import Layout
from covey._inputs.names import square_names
from covey._inputs.sparse import is_sparse
from covey._proximity.distances import distance_matrix
from covey._utils.arrays import Indices, Names, Table, index_range, index_zeros
from covey._utils.saving import State
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import convergence_category
from covey.estimators._inputs import (
    WeightedEstimator,
    accepted,
    relabelled,
    require_precomputed,
    rows_of,
    validated_points,
    weighted_rows,
)

# A pickle holds the matrix of up to this many rows, 200 MB, in place of the rows.
_PICKLED_ROWS = 5000


def break_ties_finely(n: int) -> None:
    """At damping 0.5 a run can be chaotic, so ties are broken as finely as rounding allows, which
    is about the size of scikit-learn's noise. Call this in a context of its own."""
    tie_break.set(2e-15 * n)


def _as_scikit_learn(n: int, **arguments: Any) -> ExemplarClustering:
    break_ties_finely(n)
    convergence_category.set(ConvergenceWarning)
    return affinity_propagation(**arguments)


class AffinityPropagation(ClusterMixin, WeightedEstimator):  # type: ignore[misc]
    """scikit-learn's estimator of this name, on `covey.affinity_propagation`.

    ``affinity="euclidean"`` means minus the squared distance, as there; any other of covey's
    metrics means minus that distance. ``fit`` takes ``sample_weight``: a row of weight 0 is left
    out, and then predicted. ``affinity_matrix_`` is computed when it is read, and ``converged_``
    says whether the run did. The input is never changed, and ``random_state`` has no effect: ties
    are broken by a rule. ``n_jobs`` is the threads to use, by default all.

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
        n_jobs: int | None = None,
    ) -> None:
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.copy = copy
        self.preference = preference
        self.affinity = affinity
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        tags.input_tags.sparse = True
        return tags

    @property
    def _metric(self) -> Any:
        return "sqeuclidean" if self.affinity == "euclidean" else self.affinity

    def _similarities(self, X: Table) -> Table:
        if self.affinity == "precomputed":
            return X
        points = relabelled(X, self._columns, True)
        return 0.0 - distance_matrix(points, self._metric, n_jobs=self.n_jobs)

    @property
    def affinity_matrix_(self) -> Table:
        if "_matrix" in vars(self):
            return self._matrix.copy()
        if "_training" not in vars(self):
            raise AttributeError(
                f"affinity_matrix_ exists after fit; a pickle has it up to {_PICKLED_ROWS} rows"
            )
        matrix = self._similarities(self._training).copy()
        if not is_sparse(matrix):
            matrix[self._rows, self._rows] = self._result.preference
        return matrix

    def __getstate__(self) -> State:
        """As scikit-learn's, it holds no rows but the exemplars."""
        state: State = super().__getstate__()
        kept = state["attributes"]
        if "_training" in kept and isinstance(self._result._predictor, NearestExemplar):
            if kept.pop("_training").shape[0] <= _PICKLED_ROWS:
                kept["_matrix"] = self.affinity_matrix_
            if is_frame(centres := labelled(self.cluster_centers_).values):
                kept["cluster_centers_"] = centres.detached()
            with ThreadPool(1) as pool:
                kept["_result"] = self._result._without_points(pool)
        return state

    def _preference(
        self, kept: Table, rows: Indices, n: int, names: Names | None
    ) -> dict[str, Any]:
        """`kept` holds these rows alone, of the n that were given."""
        preference, is_matrix = self.preference, self.affinity == "precomputed"
        if preference is not None and np.size(preference) != 1:
            return {"preference": np.asarray(as_preference(preference, n, names))[rows]}
        if preference is not None or (is_matrix and is_sparse(kept)):
            return {"preference": np.asarray(preference).item()}
        # scikit-learn's median counts the diagonal. Among points, those are the highest values.
        if is_matrix or len(rows) < 3:
            values = self._similarities(kept)
            values = values[values > -np.inf]
            median = float(np.median(values, overwrite_input=True)) if len(values) else 0
            return {"preference": median}
        cells = len(rows) ** 2
        return {"quantile": (cells - 1) / 2 / (cells - len(rows) - 1)}

    def _checked(self, X: Table, **options: Any) -> Table:
        finite = self.affinity != "precomputed"
        return validated_points(
            self, labelled(X), self.affinity, ensure_all_finite=finite, **options
        )

    def fit(self, X: Table, y: object = None, sample_weight: Table | None = None) -> Self:
        """Find the exemplars."""
        is_matrix, given = self.affinity == "precomputed", accepted(X, self.affinity)
        self.__dict__.pop("_matrix", None)
        X = self._checked(given, dtype=[np.float64, np.float32], copy=self.copy or not is_matrix)
        n, names, order = X.shape[0], given.names, None
        if is_matrix:
            require_precomputed(X, "affinity", -np.inf)
            names, order = square_names(X, names, given.columns, "X")
            X = X if order is None else X[:, order]
        rows, weights = weighted_rows(sample_weight, n, names)
        kept = X if len(rows) == n else X[rows][:, rows] if is_matrix else rows_of(X, rows)
        source = (
            {"similarities": declared(kept)}
            if is_matrix
            else {"X": relabelled(kept, given.columns, given.is_declared), "metric": self._metric}
        )
        result: ExemplarClustering = copy_context().run(
            _as_scikit_learn,
            len(rows),
            **source,
            **self._preference(kept, rows, n, names),
            weights=weights,
            damping=self.damping,
            max_iter=self.max_iter,
            convergence_iter=self.convergence_iter,
            n_jobs=self.n_jobs,
        )
        if self.verbose:
            report = f"Converged after {result.n_iter} iterations."
            print(report if result.converged else "Did not converge")
        result._clustered.points = None  # which are in X
        self._training, self._result, self._rows = X, result, rows
        # For a precomputed frame, what puts its columns in the order of its rows.
        self._column_order = order
        self.cluster_centers_indices_, self.n_iter_ = rows[result.exemplars], result.n_iter
        self.converged_ = result.converged
        if not is_matrix:
            self.cluster_centers_ = rows_of(X, self.cluster_centers_indices_)
        self.labels_, others = index_zeros(n), np.delete(index_range(n), rows)
        self.labels_[rows] = result.labels
        if len(others):
            self.labels_[others] = self._predict(rows_of(X, others))
        return self

    def _predictor(self) -> Predictor:
        """From the public attributes, to which other exemplars may have been assigned."""
        if isinstance(fitted := self._result._predictor, NearestExemplar):
            measure, centres = fitted.measure, declared(self.cluster_centers_)
            return NearestExemplar(measure, measure.admit(centres, "cluster_centers_", False))
        n, exemplars = self._training.shape[1], np.asarray(self.cluster_centers_indices_)
        if not (exemplars.ndim == 1 and exemplars.size and np.isin(exemplars, range(n)).all()):
            raise ValueError(f"cluster_centers_indices_ must list rows, from 0 to {n - 1}")
        return BestColumn("similarities", Layout(n, None), exemplars.astype(np.intp))

    def _predict(self, X: Table) -> Indices:
        with ThreadPool(self.n_jobs) as pool:
            return self._predictor()(declared(X), pool)

    def predict(self, X: Table) -> Indices:
        """The nearest exemplar; if precomputed, from similarities to the training rows."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return self._predict(X if self._column_order is None else X[:, self._column_order])
