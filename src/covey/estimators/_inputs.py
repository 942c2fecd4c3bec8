"""What scikit-learn's checks leave to do: masks, and sample weights, which may be 0."""

import numpy as np

from covey._core.arrays import Floats, Indices, Table, identity
from covey._core.points import as_floats


def unmasked(X: Table) -> Table:
    """With NaN for masked cells, whose hidden values scikit-learn would take as data."""
    return as_floats(X, "X") if isinstance(X, np.ma.MaskedArray) else X


def weighted_rows(sample_weight: Table | None, n: int) -> tuple[Indices, Floats | None]:
    """The rows that take part, and their weights."""
    if sample_weight is None:
        return identity(n), None
    weights = as_floats(sample_weight, "sample_weight")
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},), not {weights.shape}")
    if not np.all((weights >= 0) & (weights < np.inf)):
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight must have a weight that is not zero")
    return np.flatnonzero(weights), weights[weights > 0]
