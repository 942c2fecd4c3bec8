"""Each metric's formula for two rows, in extended precision."""

import itertools

import numpy as np


def unit(x, w):
    return np.sqrt(w) * x / np.sqrt(np.sum(w * x * x))


def norm(x):
    return np.sqrt(np.sum(x * x))


def quotient(top, bottom):
    return np.where(top == 0, 0, top / np.where(top == 0, 1, bottom))


def centred(x, w):
    return x - np.sum(w * x) / np.sum(w)


def cosine(u, v, w, absolute=False):
    r = np.sum(unit(u, w) * unit(v, w))
    return 1 - (abs(r) if absolute else r)


def correlation(u, v, w, absolute=False):
    return cosine(centred(u, w), centred(v, w), w, absolute)


def ranks(x, w):
    """Among the columns that count."""
    others = x[w > 0]
    return np.array([np.sum(others < a) + np.sum(others == a) / 2 for a in x], x.dtype)


def binary(formula):
    """Of the weights of the columns in both rows, only one, only the other, and neither."""

    def distance(u, v, w):
        x, y = u != 0, v != 0
        return quotient(*formula(*(np.sum(w * m) for m in (x & y, x & ~y, ~x & y, ~x & ~y))))

    return distance


def jensen_shannon(u, v):
    p, q = u / u.sum(), v / v.sum()
    parts = (np.sum(x[x > 0] * np.log(2 * x[x > 0] / (p + q)[x > 0])) for x in (p, q))
    return np.sqrt(sum(parts) / 2)


FORMULAS = {
    "euclidean": lambda u, v, w: np.sqrt(np.sum(w * (u - v) ** 2)),
    "sqeuclidean": lambda u, v, w: np.sum(w * (u - v) ** 2),
    "cityblock": lambda u, v, w: np.sum(w * abs(u - v)),
    "chebyshev": lambda u, v, w: np.max(abs(u - v)[w > 0]),
    "minkowski": lambda u, v, w, p: np.sum(w * abs(u - v) ** p) ** (1 / np.longdouble(p)),
    "cosine": cosine,
    "correlation": correlation,
    "spearman": lambda u, v, w, **params: correlation(ranks(u, w), ranks(v, w), w, **params),
    "chord": lambda u, v, w: norm(unit(u, w) - unit(v, w)),
    "geodesic": lambda u, v, w: (
        2 * np.arctan2(norm(unit(u, w) - unit(v, w)), norm(unit(u, w) + unit(v, w)))
    ),
    "hamming": lambda u, v, w: np.sum(w * (u != v)) / np.sum(w),
    "jaccard": binary(lambda a, b, c, d: (b + c, a + b + c)),
    "dice": binary(lambda a, b, c, d: (b + c, 2 * a + b + c)),
    "rogerstanimoto": binary(lambda a, b, c, d: (2 * (b + c), a + d + 2 * (b + c))),
    "russellrao": binary(lambda a, b, c, d: (b + c + d, a + b + c + d)),
    "sokalsneath": binary(lambda a, b, c, d: (2 * (b + c), a + 2 * (b + c))),
    "yule": binary(lambda a, b, c, d: (2 * b * c, a * d + b * c)),
    "canberra": lambda u, v, w: np.sum(w * quotient(abs(u - v), abs(u) + abs(v))),
    "braycurtis": lambda u, v, w: quotient(np.sum(w * abs(u - v)), np.sum(w * abs(u + v))),
}
SUMS = {"euclidean", "sqeuclidean", "cityblock", "minkowski", "canberra"}


def pdist(X, metric, w=None, **params):
    """Gaps are skipped, and a sum is scaled up to all the columns."""
    X = np.asarray(X, np.longdouble)
    w = np.ones(X.shape[1]) if w is None else np.asarray(w, np.longdouble)
    distances = []
    for u, v in itertools.combinations(X, 2):
        both = ~np.isnan(u + v)
        scale = w.sum() / w[both].sum() if metric in SUMS else 1
        distances.append(FORMULAS[metric](u[both], v[both], w[both] * scale, **params))
    return np.array(distances, float)


def gower(columns, w=None, fitted=slice(None), asymmetric=()):
    """The square of a list of columns: float arrays, with NaN, or lists of labels, with None.

    Ranges are those of the `fitted` rows.
    """
    total = counted = 0
    for k, column in enumerate(columns):
        if isinstance(column, list):
            labels = np.array(column, object)
            parts, there = labels[:, None] != labels, np.array([c is not None for c in column])
        else:
            span = np.nanmax(column[fitted]) - np.nanmin(column[fitted])
            parts, there = abs(column[:, None] - column) / (span or np.inf), ~np.isnan(column)
        counts = there[:, None] & there
        if k in asymmetric:
            is_true = np.array([bool(cell) for cell in column])
            counts &= is_true[:, None] | is_true
        weight = 1 if w is None else w[k]
        total, counted = total + weight * np.where(counts, parts, 0), counted + weight * counts
    return quotient(total, counted)
