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
    "jaccard": lambda u, v, w: quotient(
        np.sum(w * ((u != 0) ^ (v != 0))), np.sum(w * ((u != 0) | (v != 0)))
    ),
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
