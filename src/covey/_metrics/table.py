"""The table of metrics: each is a transform of the rows, a term and a finish.

Other code reads a metric's traits from here, and never its name.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from covey._core.arguments import as_real
from covey._core.arrays import Floats
from covey._inputs.points import Points
from covey._metrics.formula import Formula, Term
from covey._metrics.whitening import Scaling, standardising, whitening

Params: TypeAlias = dict[str, Any]

SQUARED = Term(0, power=2, is_norm=True, has_boxes=True, has_products=True)  # sum of (x - y)^2
ABSOLUTE = Term(1, power=1, is_norm=True, has_boxes=True)  # sum of |x - y|
LARGEST = Term(2, is_norm=True, has_boxes=True)  # max of |x - y|
PRODUCT = Term(3)  # sum of x y
POWER = Term(4, is_norm=True, has_boxes=True)  # (sum of |x - y|^p)^(1/p)
WHOLE_POWER = Term(5, is_norm=True, has_boxes=True)  # the same, for a whole p below 16
ANGLE = Term(6, has_boxes=True, has_products=True)  # 2 atan2(|x - y|, |x + y|)
UNEQUAL = Term(7, adds_parts=True)  # the weighted share of x != y
JACCARD = Term(8)  # sum of |x - y| over sum of max(x, y), on 0 and 1
CANBERRA = Term(9, is_ratio=True, adds_parts=True)  # sum of |x - y| / (|x| + |y|)
BRAY_CURTIS = Term(10, is_ratio=True)  # sum of |x - y| over sum of |x + y|
# The less of the sums of (x - y)^2 and of (x + y)^2.
FOLDED = Term(11, has_products=True, is_folded=True)

SQUARES = Formula(SQUARED)
EUCLIDEAN = Formula(SQUARED, root=True)
_COSINE = Formula(SQUARED, factor=0.5, limit=2.0)
_ABSOLUTE_COSINE = Formula(FOLDED, factor=0.5, limit=1.0)


@dataclass(frozen=True)
class Definition:
    # Or what makes it from the parameters.
    formula: Formula | Callable[[Params], Formula]
    parameters: tuple[str, ...] = ("w",)
    aliases: tuple[str, ...] = ()

    # The transform, in this order. Each row is recoded by itself, and its gaps stay.
    recode: Callable[[Floats], Floats] | None = None
    # The recoding ranks a row, so with gaps each pair is ranked again on the columns it shares.
    is_ranked: bool = False
    # Fitted once to the points and their weights.
    scaling: Callable[[Points, Floats | None, Params], Scaling] | None = None
    # Rows are centred on their own mean, and scaled to length 1.
    centre: bool = False
    normalise: bool = False

    # The distance is divided by the number of columns.
    is_mean: bool = False
    # The distance is the square of a Euclidean one between the points as they were given.
    is_square: bool = False


def as_binary(rows: Floats) -> Floats:
    return np.abs(np.sign(rows))


def _as_ranks(rows: Floats) -> Floats:
    """From 0 in each row. A run of equal values shares the mean of its first and last places."""
    order, places = np.argsort(rows, axis=1), np.arange(rows.shape[1])
    rising = np.take_along_axis(rows, order, axis=1)
    is_step = np.pad(rising[:, 1:] != rising[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    first = np.maximum.accumulate(np.where(is_step[:, :-1], places, 0), axis=1)
    last = np.minimum.accumulate(np.where(is_step[:, 1:], places, np.inf)[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(rows.shape)
    np.put_along_axis(ranks, order, np.where(np.isnan(rising), np.nan, (first + last) / 2), axis=1)
    return ranks


def _p_norm(params: Params) -> Formula:
    """The cheapest formula for it."""
    p = as_real(params.get("p", 2), "p", above=0, infinite=True)
    special = {1: Formula(ABSOLUTE), 2: EUCLIDEAN, math.inf: Formula(LARGEST)}
    return special.get(p) or Formula(WHOLE_POWER if p.is_integer() and p < 16 else POWER, p=p)


def _cosine(params: Params) -> Formula:
    """For unit vectors 1 - cos = |u - v|^2 / 2, which does not cancel at small angles."""
    return _ABSOLUTE_COSINE if params.get("absolute") else _COSINE


METRICS = {
    "euclidean": Definition(EUCLIDEAN, aliases=("euclid", "eu", "e", "l2")),
    "sqeuclidean": Definition(SQUARES, aliases=("sqeuclid", "sqe"), is_square=True),
    "cityblock": Definition(Formula(ABSOLUTE), aliases=("manhattan", "cblock", "cb", "c", "l1")),
    "chebyshev": Definition(Formula(LARGEST), aliases=("chebychev", "cheby", "cheb", "ch")),
    "minkowski": Definition(_p_norm, ("p", "w"), ("pnorm", "mi", "m")),
    "segmental": Definition(Formula(ABSOLUTE), ("dims",), is_mean=True),
    "mahalanobis": Definition(
        EUCLIDEAN, ("cov", "VI", "ddof", "singular"), ("mahal", "mah"), scaling=whitening
    ),
    "seuclidean": Definition(EUCLIDEAN, ("V", "ddof"), ("se", "s"), scaling=standardising),
    "cosine": Definition(_cosine, ("w", "absolute"), ("cos",), normalise=True),
    "correlation": Definition(_cosine, ("w", "absolute"), ("co",), centre=True, normalise=True),
    "spearman": Definition(
        _cosine, ("w", "absolute"), recode=_as_ranks, is_ranked=True, centre=True, normalise=True
    ),
    "chord": Definition(EUCLIDEAN._replace(limit=2.0), normalise=True),
    "geodesic": Definition(Formula(ANGLE), normalise=True),
    "hamming": Definition(Formula(UNEQUAL), aliases=("matching", "hamm", "ha", "h")),
    "jaccard": Definition(Formula(JACCARD), aliases=("jacc", "ja", "j"), recode=as_binary),
    "canberra": Definition(Formula(CANBERRA)),
    "braycurtis": Definition(Formula(BRAY_CURTIS)),
}

CANONICAL_NAMES = {
    alias: name for name, definition in METRICS.items() for alias in (name, *definition.aliases)
}

# SciPy's pdist hands these functions booleans; they misread any other number.
_SCIPYS_BINARY_METRICS = (
    *("dice", "kulczynski1", "rogerstanimoto", "russellrao"),
    *("sokalmichener", "sokalsneath", "yule"),
)


def scipys_name(function: object) -> str | None:
    """The name of one of SciPy's own metric functions."""
    is_scipys = getattr(function, "__module__", None) == "scipy.spatial.distance"
    return getattr(function, "__name__", None) if is_scipys else None


def takes_booleans(function: object) -> bool:
    return scipys_name(function) in _SCIPYS_BINARY_METRICS
