"""The diagonal of the similarities: how much each point wants to be an exemplar."""

from contextvars import ContextVar
from dataclasses import replace

import numpy as np

from covey._affinity.problem import Clip, Problem
from covey._inputs.frames import Frame
from covey._inputs.labelled import by_row, labelled
from covey._inputs.tables import as_floats
from covey._utils.arguments import as_choice, as_real
from covey._utils.arrays import Floats, Names, Table, index_range

_NAMED_QUANTILES = {"median": 0.5, "min": 0.0}
# The tie rule's share of the preference. scikit-learn's estimator sets a smaller one.
tie_break: ContextVar[float] = ContextVar("tie_break", default=1e-9)


def as_preference(preference: float | Table, n: int, names: Names | None) -> float | Floats:
    """A number, or one for each row, which may come as a table of one row or one column."""
    given = labelled(preference)
    if not isinstance(given.values, Frame) and np.ndim(given.values) == 0:
        return as_real(np.asarray(preference).item(), "preference")
    values = as_floats(given, "preference")
    if values.shape not in ((n,), (n, 1), (1, n)):
        raise ValueError(
            f"preference must be a number or have one value a row, shape ({n},), not {values.shape}"
        )
    column = given if len(values) == n else replace(given, names=given.columns)
    values = by_row(values.flatten(), column, names, "preference")
    if not np.isfinite(values).all():
        row = int(np.isfinite(values).argmin())
        raise ValueError(f"preference must be finite, but row {row} has {values[row]}")
    return values


def resolve_preference(
    problem: Problem,
    preference: float | str | Table | None,
    quantile: float | None,
    names: Names | None,
) -> float | Floats:
    if quantile is not None:
        return problem.similarity_quantile(as_real(quantile, "quantile", least=0, most=1)) or 0.0
    if preference is None or isinstance(preference, str):
        name = as_choice(
            "median" if preference is None else preference, "preference", _NAMED_QUANTILES
        )
        return problem.similarity_quantile(_NAMED_QUANTILES[name]) or 0.0
    return as_preference(preference, problem.n, names)


def with_ties_broken(problem: Problem, preference: Floats) -> Floats:
    """Later rows get a slightly lower preference, or an exact tie would never resolve."""
    scale, n = np.abs(preference), len(preference)
    if not scale.all():
        typical = problem.similarity_quantile(0.5) or problem.similarity_quantile(0) or 1.0
        scale = np.where(scale > 0, scale, abs(typical))
    return np.asarray(preference - tie_break.get() * scale * np.arange(n) / n)


def similarity_range(problem: Problem, exact: bool) -> tuple[float, float]:
    n = problem.n
    nearest, distances = problem.nearest(index_range(n), 2)
    closest = np.where(nearest[:, 0] == index_range(n), distances[:, 1], distances[:, 0])
    if closest.min() == np.inf:
        raise ValueError("a range for the preference needs two rows with a finite similarity")
    low, zero, high = np.full(n, -np.inf), np.zeros(n), 0.0 - float(closest.min())
    one = float(problem.column_sums(Clip(low, -low, zero)).min())
    if one == np.inf:
        return -np.inf, high
    if not exact:  # two exemplars at best give every other row its nearest
        return float(np.sort(closest)[:-2].sum()) - one, high

    def with_another(k: int) -> float:
        floor, ceiling = low.copy(), problem.column(k).copy()
        floor[k] = ceiling[k] = 0
        return float(np.delete(problem.column_sums(Clip(floor, ceiling, zero)), k).min())

    return min(map(with_another, range(n))) - one, high
