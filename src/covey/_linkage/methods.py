"""The linkage methods, as Lance-Williams recurrences. updates.pxd is the kernels' side of this."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from covey._distance.grouping import Reduction
from covey._utils.arguments import as_choice, as_real
from covey._utils.arrays import Floats
from covey._utils.saving import Saved, saved_as

Coefficients: TypeAlias = Callable[[float, float, Floats], tuple[Any, Any, Any, Any]]


class Update(IntEnum):
    SINGLE = 0
    COMPLETE = 1
    AVERAGE = 2
    WEIGHTED = 3
    CENTROID = 4
    MEDIAN = 5
    WARD = 6
    FLEXIBLE = 7
    CUSTOM = 8


@saved_as("flexible")
@dataclass(frozen=True)
class _Flexible:
    beta: float

    def __call__(self, n_i: float, n_j: float, n_k: Floats) -> tuple[float, float, float, float]:
        return (1 - self.beta) / 2, (1 - self.beta) / 2, self.beta, 0.0


class LanceWilliams(Saved):
    """A linkage of your own, by the recurrence of Lance and Williams (1967). After i and j merge::

        d(k, i+j) = alpha_i d(k, i) + alpha_j d(k, j) + beta d(i, j) + gamma |d(k, i) - d(k, j)|

    Parameters
    ----------
    coefficients
        A function of the sizes ``(n_i, n_j, n_k)`` that returns ``alpha_i, alpha_j, beta, gamma``.
        It is called once a merge, with ``n_k`` as an array over the other clusters; each result is
        a number or such an array. Cluster i is the one with the lower first row.
    squared
        Apply the recurrence to squared distances, and report the roots as heights.

    Examples
    --------
    >>> complete = covey.LanceWilliams(lambda n_i, n_j, n_k: (0.5, 0.5, 0, 0.5))
    >>> covey.linkage([[0], [1], [5]], complete)[:, 2]
    array([1., 5.])
    """

    def __init__(self, coefficients: Coefficients, *, squared: bool = False) -> None:
        if not callable(coefficients):
            raise TypeError("coefficients must be a function of the sizes n_i, n_j and n_k")
        self.coefficients = coefficients
        self.squared = bool(squared)

    @classmethod
    def flexible(cls, beta: float) -> "LanceWilliams":
        """Flexible linkage: alpha = (1 - beta) / 2 and gamma = 0. A usual beta is -0.25.

        >>> covey.linkage([[0], [1], [5]], covey.LanceWilliams.flexible(-0.25))[:, 2]
        array([1.   , 5.375])
        """
        return cls(_Flexible(as_real(beta, "beta", least=-1, below=1)))

    def __repr__(self) -> str:
        if isinstance(self.coefficients, _Flexible):
            return f"LanceWilliams.flexible({self.coefficients.beta})"
        return f"LanceWilliams({self.coefficients!r}, squared={self.squared})"


@dataclass(frozen=True)
class Method:
    update: Update
    squared: bool = False
    # Merging a closest pair brings no third cluster closer, so merges can be found in any order.
    reducible: bool = False
    # How the members' distances give the clusters', where they do.
    reduction: Reduction | None = None
    beta: float = 0.0
    coefficients: Coefficients | None = None

    @cached_property
    def name(self) -> str:
        return self.update.name.lower()

    @cached_property
    def is_standard(self) -> bool:
        return self.name in METHODS

    @cached_property
    def is_extreme(self) -> bool:
        """Two clusters' distance is that of one pair of their members."""
        return self.reduction in (Reduction.LEAST, Reduction.GREATEST)

    @cached_property
    def takes_squares(self) -> bool:
        """Squared distances give the same tree: it squares them itself, or only compares them."""
        return self.squared or self.is_extreme

    def coefficient_table(self, n_i: float, n_j: float, sizes: Floats) -> Floats:
        """The user's four coefficients as rows, with a column for each size; 0 marks the dead."""
        assert self.coefficients is not None
        table, alive = np.zeros((4, len(sizes))), np.flatnonzero(sizes)
        given = self.coefficients(n_i, n_j, sizes[alive]) if len(alive) else (0, 0, 0, 0)
        try:
            for row, values in zip(table, given, strict=True):
                row[alive] = values
        except (TypeError, ValueError) as error:
            raise ValueError(
                "coefficients must return alpha_i, alpha_j, beta and gamma, each a number or an "
                "array like n_k"
            ) from error
        if not np.isfinite(table).all():
            raise ValueError(f"coefficients returned NaN or inf for the sizes {n_i:g} and {n_j:g}")
        return table


METHODS = {
    "single": Method(Update.SINGLE, reducible=True, reduction=Reduction.LEAST),
    "complete": Method(Update.COMPLETE, reducible=True, reduction=Reduction.GREATEST),
    "average": Method(Update.AVERAGE, reducible=True, reduction=Reduction.MEAN),
    "weighted": Method(Update.WEIGHTED, reducible=True, reduction=Reduction.MEAN),
    "centroid": Method(Update.CENTROID, squared=True),
    "median": Method(Update.MEDIAN, squared=True),
    "ward": Method(Update.WARD, squared=True, reducible=True),
}

# What R and phylogenetics call some of these, and what is equal to it here.
OTHER_NAMES = {
    "ward.d2": "'ward'",
    # Ward's recurrence, on distances that are not squared.
    "ward.d": "covey.LanceWilliams(lambda i, j, k: "
    "((i + k) / (i + j + k), (j + k) / (i + j + k), -k / (i + j + k), 0))",
    "flexible": "covey.LanceWilliams.flexible(-0.25)",
    "upgma": "'average'",
    "wpgma": "'weighted'",
    "mcquitty": "'weighted'",
    "upgmc": "'centroid'",
    "wpgmc": "'median'",
}


def as_method(method: str | LanceWilliams) -> Method:
    if not isinstance(method, LanceWilliams):
        return METHODS[as_choice(method, "method", METHODS, equals=OTHER_NAMES)]
    if isinstance(method.coefficients, _Flexible):
        return Method(Update.FLEXIBLE, method.squared, beta=method.coefficients.beta)
    return Method(Update.CUSTOM, method.squared, coefficients=method.coefficients)
