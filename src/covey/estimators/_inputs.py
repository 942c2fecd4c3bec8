"""What scikit-learn's checks leave to do: masks, damage, names, and weights, which may be 0."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.spatial import distance
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import distance_metrics
from sklearn.utils.validation import validate_data

from covey._data.kinds import kind_for
from covey._distance.metrics.metric import as_metric
from covey._distance.metrics.table import CANONICAL_NAMES
from covey._inputs.bits import Bits
from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, by_row, labelled
from covey._inputs.names import is_counting
from covey._inputs.objects import as_objects
from covey._inputs.sparse import checked_sparse, each_pair_once, is_sparse
from covey._inputs.tables import as_floats
from covey._utils.arrays import Floats, Indices, Names, Table, index_range
from covey._utils.saving import Saved


class WeightedEstimator(BaseEstimator, Saved):  # type: ignore[misc]
    """scikit-learn's own take no weights, so those routed to another step pass these by unless
    ``set_fit_request`` asks for them."""

    __metadata_request__fit: ClassVar[dict[str, bool | None]] = {"sample_weight": False}
    # The names of the columns that it was fitted on.
    _columns: Names | None = None


def _with_names_checked(
    estimator: BaseEstimator, given: Labelled, X: Table, **options: Any
) -> Table:
    """scikit-learn refuses columns of other names, but cannot read those of every kind of frame."""
    checked = validate_data(estimator, X, **options)
    if options.get("reset", True):
        estimator._columns = given.columns
    elif estimator._columns is not None and given.columns is not None:
        ours, theirs = estimator._columns.tolist(), given.columns.tolist()
        if ours != theirs and all(isinstance(name, str) for name in ours + theirs):
            raise ValueError(f"X must have the columns {ours}, in the same order as in fit")
    return checked


def validated(estimator: BaseEstimator, X: Table, **options: Any) -> Table:
    """scikit-learn would take a masked cell's hidden value as data, and trust a sparse matrix."""
    if is_sparse(X := (given := labelled(X)).native):
        X = checked_sparse(X, "X")
    elif isinstance(X, np.ma.MaskedArray):
        X = as_floats(X, "X")
    return _with_names_checked(estimator, given, X, **options)


def is_foreign(metric: Any) -> bool:
    """A name that only scikit-learn knows, "precomputed" among them."""
    return isinstance(metric, str) and metric.lower() not in CANONICAL_NAMES


def accepted(X: Table, metric: Any) -> Labelled:
    """Under a metric that scikit-learn has too, X is taken as there, whatever it looks like."""
    is_theirs = callable(metric) or (
        isinstance(metric, str) and (metric in distance_metrics() or hasattr(distance, metric))
    )
    given = labelled(X)
    return replace(given, is_declared=given.is_declared or is_theirs)


def relabelled(X: Table, columns: Names | None, is_declared: bool) -> Labelled:
    """What scikit-learn made of a table, with the names of its columns again."""
    return replace(labelled(X), names=None, columns=columns, is_declared=is_declared)


def validated_points(
    estimator: BaseEstimator, given: Labelled, metric: Any, **options: Any
) -> Table:
    """scikit-learn checks tables of numbers. The other kinds are left for covey to read."""
    kind = None if is_foreign(metric) else kind_for(as_metric(metric), given)
    reset = options.get("reset", True)
    if kind is not None and kind.reads_objects:
        if reset:
            estimator._columns = None
        return as_objects(given, "X")
    if is_sparse(X := given.native) and metric == "precomputed":
        X = each_pair_once(checked_sparse(X, "X"), "X")
    if kind is None or is_sparse(X) or (kind.reads_numbers and not isinstance(X, Bits)):
        return validated(estimator, X, accept_sparse="csr", **options)
    X = X if hasattr(X, "shape") else np.array(X, object)
    _with_names_checked(estimator, given, X, reset=reset, skip_check_array=True)
    return rows_of(X, index_range(X.shape[0])) if options.get("copy") else X


def rows_of(X: Table, rows: Indices) -> Table:
    table = X if isinstance(X, np.ndarray) else labelled(X).values
    return table.take(rows) if isinstance(table, Frame) else table[rows]


def names_kept(names: Names | None, rows: Indices) -> Names | None:
    """Those of the rows that take part. A part of a frame's default index names nothing."""
    if names is None or (len(rows) < len(names) and is_counting(names)):
        return None
    return names[rows]


def require_precomputed(X: Table, parameter: str, far: float) -> None:
    """It is square, and finite but for `far`, which keeps a pair apart."""
    values = X.data if is_sparse(X) else X
    for value in (values.min(initial=0), values.max(initial=0)):
        if value != far and not np.isfinite(value):
            raise ValueError(
                f"X holds {'NaN' if np.isnan(value) else value}, but with {parameter}="
                f"'precomputed' it must be finite, or {far} for a pair that must stay apart"
            )
    if X.shape[0] != X.shape[1]:
        kind = "Distance" if far > 0 else "Similarity"
        raise ValueError(
            f"{kind} matrix should be square, got matrix of shape {X.shape}; points need another "
            f"{parameter} than 'precomputed'"
        )


def as_sample_weights(sample_weight: Table, n: int, names: Names | None) -> Floats:
    given = labelled(sample_weight)
    weights = by_row(as_floats(given, "sample_weight"), given, names, "sample_weight")
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},), not {weights.shape}")
    if not np.isfinite(weights).all():
        raise ValueError("sample_weight must be finite")
    if not weights.any():
        raise ValueError("sample_weight must have a weight that is not zero")
    return np.asarray(weights)


def weighted_rows(
    sample_weight: Table | None, n: int, names: Names | None
) -> tuple[Indices, Floats | None]:
    """The rows that take part, and their weights."""
    if sample_weight is None:
        return index_range(n), None
    if (weights := as_sample_weights(sample_weight, n, names)).min() < 0:
        raise ValueError("sample_weight must be finite and not negative")
    return np.flatnonzero(weights), weights[weights > 0]
