"""BIRCH's distances over the points themselves, and the invariants of a saved tree."""

import json

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist


def squares(points):
    return ((points - points.mean(axis=0)) ** 2).sum()


def distance(A, B, kind):
    gap, both = A.mean(axis=0) - B.mean(axis=0), np.vstack([A, B])
    return {
        "D0": np.linalg.norm(gap),
        "D1": np.abs(gap).sum(),
        "D2": np.sqrt(cdist(A, B, "sqeuclidean").mean()),
        "D3": np.sqrt(pdist(both, "sqeuclidean").mean()),
        "D4": np.sqrt(squares(both) - squares(A) - squares(B)),
    }[kind]


def check_invariants(arrays, X, weights):
    """The arrays are those of a saved file, which lists the nodes level by level."""
    header = json.loads(arrays["header"].item())
    settings, sizes = header["settings"], arrays["node_sizes"]
    w, means, spread = arrays["weights"], arrays["means"], arrays["squares"]
    starts, n_inner = np.append(0, np.cumsum(sizes)), len(sizes) - 1
    levels = [0]
    for node, size in enumerate(sizes):
        is_leaf = starts[node] >= n_inner
        assert is_leaf == (levels[node] == header["height"]), "the leaves are not level"
        assert 1 <= size <= settings["leaf_capacity" if is_leaf else "branching"]
        levels += [levels[node] + 1] * size * int(not is_leaf)

    def total(w, means, spread):
        mean = w @ means / w.sum()
        return w.sum(), mean, spread.sum() + w @ ((means - mean) ** 2).sum(axis=1)

    def assert_same(actual, expected):
        for a, b in zip(actual, expected, strict=True):
            assert_allclose(a, b, rtol=1e-9, atol=1e-9)

    for slot in range(n_inner):
        child = slice(starts[slot + 1], starts[slot + 2])
        assert_same(
            (w[slot], means[slot], spread[slot]), total(w[child], means[child], spread[child])
        )

    w, means, spread = w[n_inner:], means[n_inner:], spread[n_inner:]
    assert_same([arrays["deviations"].sum(axis=1)], [spread])
    widths = spread / w if settings["absorb"] == "radius" else 2 * spread / np.maximum(w - 1, 1)
    assert np.sqrt(widths.max()) <= header["threshold"] * (1 + 1e-12)
    assert w.max() <= (settings["max_entry_weight"] or np.inf)
    assert len(w) + len(arrays["outlier_weights"]) <= (settings["max_entries"] or np.inf)
    held = total(
        np.append(w, arrays["outlier_weights"]),
        np.vstack([means, arrays["outlier_means"]]),
        np.append(spread, arrays["outlier_deviations"]),
    )
    assert_same(held, total(weights, X, np.zeros(1)))
    assert_same((header["n_seen"], header["total_weight"]), (len(X), weights.sum()))
