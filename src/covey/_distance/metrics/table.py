"""The table of metrics: each is a transform of the rows, a term and a finish.

Other code reads a metric's traits from here, and never its name.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from covey._distance.metrics.formula import Formula, Overlap, Term
from covey._distance.metrics.whitening import Scaling, standardising, whitening
from covey._inputs.points import PointSet
from covey._utils.arguments import as_real
from covey._utils.arrays import Floats

Params: TypeAlias = dict[str, Any]

_PRODUCTS, _LEAST = Overlap.PRODUCTS, Overlap.LEAST
_norm = partial(Term, is_norm=True, has_boxes=True)
_counted = partial(Term, is_counted=True, suits_bits=True, overlap=_LEAST)

SQUARED = _norm(0, power=2, has_products=True, overlap=_PRODUCTS)  # sum of (x - y)^2
ABSOLUTE = _norm(1, power=1, overlap=_LEAST)  # sum of |x - y|
LARGEST = _norm(2)  # max of |x - y|
PRODUCT = Term(3, overlap=_PRODUCTS)  # sum of x y
POWER = _norm(4)  # (sum of |x - y|^p)^(1/p)
WHOLE_POWER = _norm(5)  # the same, for a whole p below 16
ANGLE = Term(6, has_boxes=True, has_products=True, overlap=_PRODUCTS)  # 2 atan2(|x - y|, |x + y|)
UNEQUAL = Term(7, adds_parts=True, suits_bits=True)  # the weighted share of x != y
CANBERRA = Term(8, is_ratio=True, adds_parts=True)  # sum of |x - y| / (|x| + |y|)
# The sum of |x - y| over that of |x + y|. Its overlap serves with no weight or negative value.
BRAY_CURTIS = Term(9, is_ratio=True, saturates=True, overlap=_LEAST)
# The less of the sums of (x - y)^2 and of (x + y)^2.
FOLDED = Term(10, has_products=True, is_folded=True, overlap=_PRODUCTS)
JENSEN_SHANNON = Term(11)  # the mean of the two divergences from (x + y) / 2
CAPPED = Term(12, has_boxes=True, has_euclidean_roots=True)  # sum of min(|x - y|, cap)
# The sum of |x - y| over that of max(x, y), with no negative value. On 0 and 1 it is JACCARD.
TANIMOTO = Term(13, is_ratio=True, suits_bits=True, saturates=True, overlap=_LEAST)
JACCARD = _counted(14, saturates=True)
DICE = _counted(15, saturates=True)
MISMATCH = _counted(16)  # UNEQUAL, on 0 and 1
ROGERS_TANIMOTO = _counted(17)
RUSSELL_RAO = _counted(18, saturates=True, is_reflexive=False)
SOKAL_SNEATH = _counted(19, saturates=True)
YULE = _counted(20)
# What a term is on rows of 0 and 1, where counts give it.
ON_BITS = {UNEQUAL: MISMATCH, TANIMOTO: JACCARD}

SQUARES = Formula(SQUARED)
EUCLIDEAN = Formula(SQUARED, root=True)
COSINE = Formula(SQUARED, factor=0.5, limit=2.0)
_ABSOLUTE_COSINE = Formula(FOLDED, factor=0.5, limit=1.0)
# The Earth's mean radius in kilometres, by the International Union of Geodesy and Geophysics.
_EARTH = 6371.0088


class Reads(IntEnum):
    """What a metric takes a row to be."""

    NUMBERS = auto()
    RADIANS = auto()  # of latitude and longitude
    DEGREES = auto()
    MIXED = auto()
    LABELS = auto()  # numbers, or anything else that can be equal


@dataclass(frozen=True)
class Definition:
    # Or what makes it from the parameters.
    formula: Formula | Callable[[Params], Formula]
    parameters: tuple[str, ...] = ("w",)
    aliases: tuple[str, ...] = ()
    reads: Reads = Reads.NUMBERS
    # What Ward, centroid and median can take in its place.
    euclidean_form: str | None = None

    # The transform, in this order. Each row is recoded by itself, and its gaps stay.
    recode: Callable[[Floats], Floats] | None = None
    # The recoding ranks a row, so with gaps each pair is ranked again on the columns it shares.
    is_ranked: bool = False
    # Fitted once to the points and their weights.
    scaling: Callable[[PointSet, Floats | None, Params], Scaling] | None = None
    mixes_columns: bool = False
    # Rows are centred on their own mean, and scaled to length 1.
    centre: bool = False
    normalise: bool = False
    # That length is their sum.
    is_distribution: bool = False
    # No value may be negative.
    needs_counts: bool = False

    # The distance is divided by the number of columns.
    is_mean: bool = False
    # The distance is the square of a Euclidean one between the points as they were given.
    is_square: bool = False

    def formula_for(self, params: Params) -> Formula:
        return self.formula(params) if callable(self.formula) else self.formula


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
    return _ABSOLUTE_COSINE if params.get("absolute") else COSINE


def _arc(params: Params) -> Formula:
    return Formula(ANGLE, factor=as_real(params.get("radius", _EARTH), "radius", above=0))


def _binary(term: Term, *aliases: str) -> Definition:
    return Definition(Formula(term), aliases=aliases, recode=as_binary)


_COSINES = ("w", "absolute", "zero")
_correlation = partial(Definition, _cosine, _COSINES, centre=True, normalise=True)

METRICS = {
    "euclidean": Definition(EUCLIDEAN, aliases=("euclid", "eu", "e", "l2")),
    "sqeuclidean": Definition(SQUARES, aliases=("sqeuclid", "sqe"), is_square=True),
    "cityblock": Definition(Formula(ABSOLUTE), aliases=("manhattan", "cblock", "cb", "c", "l1")),
    "chebyshev": Definition(Formula(LARGEST), aliases=("chebychev", "cheby", "cheb", "ch")),
    "minkowski": Definition(_p_norm, ("p", "w"), ("pnorm", "mi", "m")),
    "segmental": Definition(Formula(ABSOLUTE), ("dims",), is_mean=True),
    "mahalanobis": Definition(
        EUCLIDEAN,
        ("cov", "VI", "ddof", "singular"),
        ("mahal", "mah"),
        scaling=whitening,
        mixes_columns=True,
    ),
    "seuclidean": Definition(EUCLIDEAN, ("V", "ddof"), ("se", "s"), scaling=standardising),
    "cosine": Definition(_cosine, _COSINES, ("cos",), euclidean_form="'chord'", normalise=True),
    "correlation": _correlation(("co",), euclidean_form="Metric('chord', center=True)"),
    "spearman": _correlation(recode=_as_ranks, is_ranked=True),
    "chord": Definition(EUCLIDEAN._replace(limit=2.0), ("w", "center", "zero"), normalise=True),
    "geodesic": Definition(Formula(ANGLE), ("w", "zero"), normalise=True),
    "hamming": Definition(
        Formula(UNEQUAL), aliases=("matching", "hamm", "ha", "h"), reads=Reads.LABELS
    ),
    "jaccard": _binary(JACCARD, "jacc", "ja", "j"),
    "tanimoto": Definition(Formula(TANIMOTO), needs_counts=True),
    "dice": _binary(DICE),
    "rogerstanimoto": _binary(ROGERS_TANIMOTO),
    "russellrao": _binary(RUSSELL_RAO),
    "sokalsneath": _binary(SOKAL_SNEATH),
    "yule": _binary(YULE),
    "canberra": Definition(Formula(CANBERRA)),
    "braycurtis": Definition(Formula(BRAY_CURTIS)),
    "jensenshannon": Definition(
        Formula(JENSEN_SHANNON, root=True),
        (),
        ("js",),
        normalise=True,
        is_distribution=True,
        needs_counts=True,
    ),
    "haversine": Definition(Formula(ANGLE), (), reads=Reads.RADIANS),
    "great_circle": Definition(_arc, ("radius",), reads=Reads.DEGREES),
    "gower": Definition(Formula(CAPPED), ("w", "asymmetric"), reads=Reads.MIXED),
}

CANONICAL_NAMES = {
    alias: name for name, definition in METRICS.items() for alias in (name, *definition.aliases)
}

# What other libraries call some of these, and what is equal to it here.
OTHER_NAMES = {
    "pearson": "'correlation'",
    "abspearson": "covey.Metric('correlation', absolute=True)",
    "nan_euclidean": "covey.Metric('euclidean', missing='pairwise')",
    "squared_euclidean": "'sqeuclidean'",
    "sokalmichener": "'rogerstanimoto'",
    "maximum": "'chebyshev'",
    "infinity": "'chebyshev'",
    "binary": "'jaccard'",
    "sorensen": "'dice'",
    "bray": "'braycurtis'",
    "ruzicka": "'tanimoto'",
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
