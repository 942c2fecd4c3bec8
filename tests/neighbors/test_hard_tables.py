"""Equal rows, far groups and uneven lengths give brute force's answer, with little measured."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey._neighbors import components
from covey._neighbors.index import NeighborIndex
from covey._neighbors.quantized import far_groups
from covey._neighbors.quantized import index as quantized
from covey._neighbors.quantized.far_groups import FarGroupsIndex
from covey._neighbors.quantized.quantizer import plain_quantizer
from covey._neighbors.registry import index_of
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

from samples import METHODS, brute_force, dataset_of, fingerprints, packed, peak_bytes, texts, tied

N = 1500
RNG = np.random.default_rng(0)
PLAIN = RNG.normal(size=(N, 32))
# Half are row 7, and some others have a few copies.
COPIES = np.where(RNG.random(N) < 0.5, 7, RNG.integers(N // 2, size=N))


@pytest.fixture(autouse=True)
def as_for_many_points(monkeypatch):
    monkeypatch.setattr(components, "_SEARCHES_PER_PIECE", 0)
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(quantized, "_SCANNED_CELLS", 0)
    monkeypatch.setattr(far_groups, "_MIN_ROWS", 300)


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize("has_queries", [False, True], ids=["own", "queries"])
@pytest.mark.parametrize(
    ("take", "metric"),
    [
        (lambda rows: PLAIN[rows], "cosine"),
        (lambda rows: PLAIN[rows] * (rows != 7)[:, None], "euclidean"),
        (lambda rows: tied(N, 3, levels=9)[rows], "cityblock"),
        (lambda rows: PLAIN[rows], "canberra"),
        (lambda rows: sparse.csr_array(texts(N, 300))[rows], "cosine"),
        (lambda rows: packed(fingerprints(N, 40, 0.3)[rows]), "jaccard"),
    ],
)
def test_copies_are_searched_once(take, metric, has_queries, pool, monkeypatch):
    dataset = dataset_of(take(COPIES), metric, pool, take(np.arange(600)) if has_queries else None)
    expected, index = (
        [brute_force(dataset, pool).nearest(k) for k in (1, 10)],
        index_of(dataset, pool),
    )
    sizes, search = [], type(index).nearest
    monkeypatch.setattr(
        type(index), "nearest", lambda i, *a: sizes.append(i.dataset.shape[1]) or search(i, *a)
    )
    for k, lists in zip((1, 10), expected, strict=True):
        assert_array_equal(index.lists(k), lists)
    assert max(sizes) <= len(np.unique(COPIES))


def test_all_rows_are_equal(pool):
    dataset = dataset_of(np.ones((N, 32)), "euclidean", pool)
    assert_array_equal(index_of(dataset, pool).lists(3), brute_force(dataset, pool).nearest(3))


def test_copies_that_are_a_far_group(pool):
    X = np.where(np.arange(N)[:, None] < N - 200, PLAIN + 10, 0)
    dataset = dataset_of(X, "euclidean", pool)
    index = index_of(dataset, pool)
    assert type(index) is FarGroupsIndex
    assert_array_equal(index.lists(5), brute_force(dataset, pool).nearest(5))


@pytest.mark.parametrize("method", ["single", "ward"])
def test_far_groups_stay_within_a_budget(method, rng):
    """The least that has room to search them apart."""
    X = (rng.normal(size=(20_000, 32)) + 100 * np.eye(32)[rng.integers(15, size=20_000)]).astype(
        "f4"
    )
    dataset, pool = dataset_of(X, "euclidean", ThreadPool(1)), ThreadPool(1)
    budgets = map(Budget, np.geomspace(1e7, 1e9, 50))
    limit = next(b.limit for b in budgets if FarGroupsIndex.suits(dataset, pool, b))
    assert peak_bytes(lambda: covey.linkage(X, method, max_memory=limit, n_jobs=1)) < limit


def test_far_groups_at_the_ends_of_float64(pool):
    dataset = dataset_of(np.sign(PLAIN[:, :1]) * 1e308 + PLAIN * 1e300, "sqeuclidean", pool)
    assert_array_equal(index_of(dataset, pool).lists(3), brute_force(dataset, pool).nearest(3))


def far(count, gap=100, strays=0):
    """With a few rows that lie between the groups."""
    rng = np.random.default_rng(count)
    X = PLAIN + gap * rng.normal(size=(count, 32))[rng.integers(count, size=N)]
    X[1 : 1 + strays] = (X[1 : 1 + strays] + X[100 : 100 + strays]) / 2
    return X


FAR = {"two": far(2), "three": far(3, 1e7), "barely": far(2, 6), "with strays": far(2, strays=4)}


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "geodesic"])
@pytest.mark.parametrize("name", FAR)
def test_lists_and_radii_of_far_groups(name, metric, pool, rng):
    dataset, labels = (
        dataset_of(FAR[name], metric, pool),
        FAR[name][:, 0].argsort().argsort() // 800,
    )
    index, scan, rows = (
        index_of(dataset, pool),
        brute_force(dataset, pool),
        rng.permutation(N)[:300],
    )
    assert type(index) is FarGroupsIndex
    for given in [(5,), (5, rows), (5, rows, labels), (900, rows)]:
        assert_array_equal(index.nearest(*given), scan.nearest(*given))
    for radius in np.quantile(scan.nearest(900)[1][:, [0, -1]], 0.5, axis=0):
        graphs = [form.within(radius, Budget.of(None)) for form in (index, scan)]
        assert_array_equal(*(np.sort(graph.rows * N + graph.columns) for graph in graphs))


UNEVEN = {
    "any": PLAIN * 10 ** RNG.uniform(-4, 4, (N, 1)),
    "nine": PLAIN * 10.0 ** RNG.integers(-4, 5, (N, 1)),
}


@pytest.mark.parametrize("name", UNEVEN)
def test_uneven_lengths(name, pool):
    dataset = dataset_of(UNEVEN[name], "euclidean", pool)
    assert plain_quantizer(UNEVEN[name]).is_uneven
    assert not plain_quantizer(PLAIN).is_uneven
    assert_array_equal(index_of(dataset, pool).nearest(9), brute_force(dataset, pool).nearest(9))


@pytest.mark.parametrize(
    ("method", "metric"), [*((m, "euclidean") for m in METHODS), ("average", "sqeuclidean")]
)
@pytest.mark.parametrize("name", [*FAR, *UNEVEN])
def test_trees(name, method, metric):
    X = (FAR | UNEVEN)[name]
    trees = (
        covey.agglomerate(X, method, metric=metric, algorithm=way)
        for way in ("low_memory", "matrix")
    )
    assert_allclose(*(tree.linkage_matrix for tree in trees), rtol=1e-7)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_few_rows_look_across_to_another_group(count, monkeypatch):
    asked, search = [], quantized.QuantizedIndex.nearest

    def counted(index, k, rows=None, labels=None):
        asked.append(0 if labels is None else N if rows is None else len(rows))
        return search(index, k, rows, labels)

    monkeypatch.setattr(quantized.QuantizedIndex, "nearest", counted)
    monkeypatch.setattr(NeighborIndex, "fill", None)
    covey.agglomerate(far(count), "single", algorithm="low_memory")
    assert 0 < sum(asked) < N / 5
