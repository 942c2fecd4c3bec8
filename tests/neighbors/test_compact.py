"""The searches of sparse rows and of bits give a scan's answer, to the last bit and tie."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from covey import Metric
from covey._distance.pairwise import fill
from covey._neighbors.compact.index import BitIndex, InvertedIndex
from covey._neighbors.registry import index_of
from covey._utils.memory import Budget

from reference.components import check_rounds
from samples import brute_force, dataset_of, fingerprints, packed, texts

pytestmark = pytest.mark.usefixtures("natively")
RNG = np.random.default_rng(0)
WORDS = texts(1300, 900)
WORDS = sparse.vstack([WORDS, WORDS[:50], WORDS[50:100] * (1 + 1e-13)]).tocsr()
SPARSE = {
    "words": WORDS,
    "signed": WORDS.multiply(RNG.choice([-1, 1], WORDS.shape)).tocsr(),
    "tied": (texts(1400, 900, 2) > 0).astype(float),
    "lengths": WORDS.multiply(10 ** RNG.uniform(-3, 3, (1400, 1))).tocsr(),
    "a huge word in all": sparse.hstack([WORDS[:, 1:], np.full((1400, 1), 1e4)]).tocsr(),
}
SPARSE_METRICS = [
    *("euclidean", "cityblock", "jaccard", "yule"),
    *(Metric(name, zero="far") for name in ("cosine", "correlation", "geodesic")),
    Metric("correlation", absolute=True, zero="far"),
    Metric("russellrao", w=RNG.uniform(1, 2, 900)),
]
BITS = {"sparse bits": fingerprints(1400, 881, 0.03), "full bits": fingerprints(1400, 21, 0.55)}
for table in BITS.values():
    table[::97], table[5::201] = False, True
BINARY = ["jaccard", "hamming", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
CASES = [
    *(
        pytest.param(X, m, id=f"{k}-{str(m)[:24]}")
        for k, X in SPARSE.items()
        for m in SPARSE_METRICS
    ),
    pytest.param(WORDS, "braycurtis", id="braycurtis"),
    *(pytest.param(packed(X), m, id=f"{k}-{m}") for k, X in BITS.items() for m in BINARY),
]


def edges_of(graph):
    order = np.lexsort((graph.columns, graph.rows))
    return graph.rows[order], graph.columns[order], graph.distances[order]


@pytest.mark.parametrize(("X", "metric"), CASES)
def test_lists_and_radii(X, metric, pool):
    for dataset in (dataset_of(X, metric, pool), dataset_of(X[100:], metric, pool, X[:300])):
        index, scan, budget = index_of(dataset, pool), brute_force(dataset, pool), Budget.of(None)
        assert isinstance(index, BitIndex | InvertedIndex)
        for k in (1, 3, 33):
            assert_array_equal(index.nearest(k), expected := scan.nearest(k))
        for radius in (0, np.quantile(expected[1], 0.1, method="lower")):
            for once in {False, dataset.queries is None}:
                found = (edges_of(f.within(radius, budget, once)) for f in (index, scan))
                assert_array_equal(*found)


@pytest.mark.parametrize("X", [WORDS[:40], packed(BITS["full bits"][:40])])
def test_more_are_asked_for_than_there_are(X, pool):
    dataset = dataset_of(X, "jaccard", pool)
    assert_array_equal(index_of(dataset, pool).nearest(50), brute_force(dataset, pool).nearest(50))
    assert len(index_of(dataset, pool).within(np.inf, Budget.of(None)).columns) == 40 * 39


@pytest.mark.parametrize("X", [WORDS, packed(BITS["sparse bits"])])
def test_nearest_in_another_component(X, pool, rng):
    dataset = dataset_of(X, "jaccard", pool)
    D = fill(dataset.pairs(), np.empty(dataset.shape), pool)
    components = index_of(dataset, pool).components(np.inf)
    check_rounds(components, D, lambda between: np.argsort(rng.random(len(between))) // 9)
