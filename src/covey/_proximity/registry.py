"""The table of metrics: each is a transform of the rows, an accumulation and a finish."""

import math
from dataclasses import dataclass

from covey._proximity.formula import Formula, Term


@dataclass(frozen=True)
class Definition:
    formula: Formula
    parameters: tuple[str, ...] = ("w",)
    aliases: tuple[str, ...] = ()
    # Rows are centred on their own mean, and scaled to length 1.
    centre: bool = False
    normalise: bool = False
    # Rows become 1 where they are not 0.
    binary: bool = False


_EUCLIDEAN = Formula(Term.SQUARED, root=True)
# For unit vectors 1 - cos = |u - v|^2 / 2, which does not cancel at small angles.
_COSINE = Formula(Term.SQUARED, factor=0.5, limit=2.0)

METRICS = {
    "euclidean": Definition(_EUCLIDEAN, aliases=("euclid", "eu", "e", "l2")),
    "sqeuclidean": Definition(Formula(Term.SQUARED), aliases=("sqeuclid", "sqe")),
    "cityblock": Definition(
        Formula(Term.ABSOLUTE), aliases=("manhattan", "cblock", "cb", "c", "l1")
    ),
    "chebyshev": Definition(Formula(Term.LARGEST), aliases=("chebychev", "cheby", "cheb", "ch")),
    "minkowski": Definition(Formula(Term.POWER), ("p", "w"), ("pnorm", "mi", "m")),
    "segmental": Definition(Formula(Term.ABSOLUTE), ("dims",)),
    "mahalanobis": Definition(_EUCLIDEAN, ("cov", "VI", "ddof", "singular"), ("mahal", "mah")),
    "seuclidean": Definition(_EUCLIDEAN, ("V", "ddof"), ("se", "s")),
    "cosine": Definition(_COSINE, aliases=("cos",), normalise=True),
    "correlation": Definition(_COSINE, aliases=("co",), centre=True, normalise=True),
    "chord": Definition(_EUCLIDEAN._replace(limit=2.0), normalise=True),
    "geodesic": Definition(Formula(Term.ANGLE), normalise=True),
    "hamming": Definition(Formula(Term.UNEQUAL), aliases=("matching", "hamm", "ha", "h")),
    "jaccard": Definition(Formula(Term.JACCARD), aliases=("jacc", "ja", "j"), binary=True),
    "canberra": Definition(Formula(Term.CANBERRA)),
    "braycurtis": Definition(Formula(Term.BRAY_CURTIS)),
}

CANONICAL_NAMES = {
    alias: name for name, definition in METRICS.items() for alias in (name, *definition.aliases)
}

# SciPy's pdist hands these functions booleans; they misread any other number.
SCIPYS_BINARY_METRICS = (
    *("dice", "kulczynski1", "rogerstanimoto", "russellrao"),
    *("sokalmichener", "sokalsneath", "yule"),
)


def scipys_name(function: object) -> str | None:
    """The name of one of SciPy's own metric functions."""
    is_scipys = getattr(function, "__module__", None) == "scipy.spatial.distance"
    return getattr(function, "__name__", None) if is_scipys else None


def minkowski_formula(p: float) -> Formula:
    """The cheapest formula for the p-norm."""
    named = {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}
    if p in named:
        return METRICS[named[p]].formula
    return Formula(Term.WHOLE_POWER if p.is_integer() and p < 16 else Term.POWER, p=p)
