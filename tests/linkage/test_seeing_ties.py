"""Every engine that `ties="scipy"` tries gives up at a tie, and only there."""

from functools import cache
from itertools import cycle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

from covey._linkage import plan
from covey._linkage.engines import centres, forest
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._linkage.ties import untied_linkage
from covey._utils.memory import Budget

from reference.linkage import least_lead, to_nodes
from samples import blobs, dataset_of, embeddings, force_engine

CENTRES = [
    *[(method, "euclidean") for method in ("ward", "centroid", "median")],
    ("average", "sqeuclidean"),
]
CASES = [
    *[(engine, method, "euclidean") for engine in ("CACHE", "MATRIX") for method in METHODS],
    *[
        (e, *case)
        for e in ("CENTRES:KdTree", "CENTRES:Quantized", "CENTRES:Inverted")
        for case in CENTRES
    ],
    ("CENTRES:Quantized", "weighted", "sqeuclidean"),
    ("SPANNING_TREE", "single", "euclidean"),
    *[("NEIGHBOR_LISTS", method, "euclidean") for method in ("complete", "average", "weighted")],
]


def with_a_rival(X, method, metric, merge, rng):
    """With one more row, as far from one of a merge's two clusters as the other is; or None."""
    Z = hierarchy.linkage(X, method, metric)
    node, height = int(Z[merge, rng.integers(2)]), Z[merge, 2]
    start = X[hierarchy.to_tree(Z, rd=True)[1][node].pre_order()].mean(axis=0)
    way = rng.standard_normal(X.shape[1])

    def excess(step):
        return to_nodes(Z, cdist([start + step * way], X, metric)[0], method)[node] - height

    if excess(0) >= 0:
        return None
    return np.vstack([X, start + brentq(excess, 0, 1e3, xtol=1e-300, rtol=1e-15) * way])


@cache
def samples(method, metric):
    """Tables with one tie, anywhere in the tree."""
    rng, tied = np.random.default_rng(0), []
    while len(tied) < 90:
        X = with_a_rival(rng.standard_normal((30, 4)), method, metric, rng.integers(28), rng)
        if X is not None and least_lead(cdist(X, X, metric), method) < 1e-14:
            tied.append(rng.permutation(X))
    return tied


@pytest.fixture(params=CASES, ids="-".join)
def case(request, monkeypatch, pool, natively):
    """The method, the metric, and the engine as a function of a table."""
    engine, method, metric = request.param
    if engine != "CACHE":
        force_engine(engine, monkeypatch)

    def run(X):
        dataset = dataset_of(
            sparse.csr_array(X) if engine == "CENTRES:Inverted" else X, metric, pool
        )
        params = LinkageParams(METHODS[method], len(X), Budget.of(None), pool)
        return untied_linkage(params, dataset)

    return method, metric, run


def test_one_tie_is_seen_though_the_heights_hide_it(case, monkeypatch, rng):
    """In short lists a runner-up is often the first that is left out."""
    method, metric, run = case
    monkeypatch.setattr(plan, "leaves_neighbor_lists", lambda *_: False)
    for X, length in zip(samples(method, metric), cycle([2, 3, 12])):
        monkeypatch.setattr(forest, "_LIST_LENGTH", length)
        monkeypatch.setattr(centres, "_LENGTH_IN_ROUNDS", length)
        monkeypatch.setattr(centres, "_LENGTH_BY_HEAP", length)
        assert run(X) is None
        nudged = X + 1e-7 * rng.standard_normal(X.shape)
        assert_allclose(run(nudged), hierarchy.linkage(nudged, method, metric), rtol=1e-9)


@pytest.mark.parametrize("X", [blobs(1500, 3), embeddings(1500, 40)], ids=["blobs", "embeddings"])
def test_no_tie_is_imagined(case, X):
    method, metric, run = case
    assert_allclose(run(X), hierarchy.linkage(X, method, metric), rtol=1e-9)


def test_two_merges_that_an_inversion_keeps_from_tying(case):
    """The union of the first two takes the third from the fourth, which was as close."""
    X = np.array([[-0.5, 0], [0.5, 0], [0, 0.9], [0, 1.9]]) + 3
    assert case[2](X) is None


@pytest.mark.parametrize("method", ["centroid", "median"])
def test_a_tie_on_the_trail_of_a_large_cluster(method, pool, monkeypatch, rng):
    """It takes in rows that lie along the axes, one by one, and two of those are equally far."""
    force_engine("CENTRES:Quantized", monkeypatch)
    core = np.pad(1e-4 * rng.standard_normal((600, 3)), ((0, 0), (0, 30)))
    lengths = 1 + np.arange(30) / 100

    def run():
        X = np.vstack([core, np.eye(30, 33, 3) * lengths[:, None]])
        params = LinkageParams(METHODS[method], len(X), Budget.of(None), pool)
        return untied_linkage(params, dataset_of(X, "euclidean", pool))

    assert run() is not None
    lengths[21] = lengths[20]
    assert run() is None
