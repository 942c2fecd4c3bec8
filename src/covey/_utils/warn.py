"""Warnings that point at the user's own line."""

import sys
import warnings
from contextvars import ContextVar


class ConvergenceWarning(UserWarning):
    """Affinity propagation stopped at ``max_iter``.

    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=covey.ConvergenceWarning):
    ...     covey.affinity_propagation([[0], [1], [5]], max_iter=5).converged
    False
    """


# An adapter sets this to its own library's class, or to None for no warning.
convergence_category: ContextVar[type[Warning] | None] = ContextVar(
    "category", default=ConvergenceWarning
)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    shown = convergence_category.get() if category is ConvergenceWarning else category
    if shown is None:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("covey."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, shown, stacklevel=level)
