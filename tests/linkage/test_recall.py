"""Trees at a stated recall."""

import pickle
import re
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage

import covey
from covey._data.centres import DenseCentres
from covey._linkage import plan
from covey._linkage.engines import approximate
from covey._linkage.methods import METHODS
from covey._neighbors.cells.search import CellSearch

from reference.recall import cross_distances, raised, sum_of_squares, true_heights
from samples import HARD_FOR_CELLS, dataset_of, embeddings, interrupted

N = 3000
X = embeddings(N, 40)
CENTRED = [("ward", "euclidean"), ("average", "cosine"), ("weighted", "cosine")]
SERVED = [*CENTRED, ("single", "euclidean")]
pytestmark = pytest.mark.usefixtures("in_cells")


def tree_of(rows, method="ward", metric="euclidean", recall=0.8, **options):
    tree = covey.agglomerate(rows, method, metric=metric, recall=recall, **options)
    assert is_valid_linkage(tree.linkage_matrix)
    assert is_monotonic(np.nan_to_num(tree.linkage_matrix, posinf=1e300))
    assert recall - 0.02 <= tree.recall <= 1
    return tree


def check_heights(Z, rows, method, weights=None):
    made = np.isfinite(Z[:, 2])
    expected = raised(Z, true_heights(Z, rows, method, weights))
    assert_allclose(Z[made, 2], expected[made], rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize(("method", "metric"), CENTRED)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_height_is_its_true_cost_or_its_childs(method, metric, is_weighted, rng):
    weights = rng.uniform(0.2, 5, N) if is_weighted else None
    tree = tree_of(X, method, metric, weights=weights)
    assert tree.recall < 0.99
    check_heights(tree.linkage_matrix, X, method, weights)


@pytest.mark.parametrize("name", HARD_FOR_CELLS)
def test_ward_of_hard_tables(name, rng):
    rows = HARD_FOR_CELLS[name](embeddings(4000, 40), rng)
    tree, exact = tree_of(rows, recall=0.9), covey.agglomerate(rows)
    check_heights(tree.linkage_matrix, rows, "ward")
    for count in (20, 200, 400):
        ours, best = (sum_of_squares(rows, t.cut(n_clusters=count).labels) for t in (tree, exact))
        assert ours <= 1.02 * best


@pytest.mark.parametrize("name", ["plain", *HARD_FOR_CELLS])
def test_single_linkage_joins_two_clusters_by_a_pair_of_theirs(name, rng):
    rows = X if name == "plain" else HARD_FOR_CELLS[name](embeddings(4000, 40), rng)
    Z, D = tree_of(rows, "single", recall=0.9).linkage_matrix, covey.distance_matrix(rows)
    assert np.isfinite(Z).all()
    for height, cross in zip(Z[:, 2], cross_distances(Z, D), strict=True):
        assert height in cross
    assert Z[:, 2].sum() <= 1.01 * covey.linkage(rows)[:, 2].sum()


def test_near_copies_merge_in_their_true_order(rng):
    gaps = 10.0 ** rng.uniform(-9, -3, (N, 1)) * rng.normal(size=X.shape)
    rows = np.vstack([X, X[:300].repeat(10, axis=0) + gaps])
    ours, exact = (covey.agglomerate(rows, recall=r).cut(height=1e-5) for r in (0.9, 1))
    assert exact.n_clusters < len(rows) - 500
    assert_array_equal(ours.labels, exact.labels)


@pytest.mark.parametrize(("method", "metric"), [*SERVED, ("complete", "euclidean")])
def test_a_low_threshold(method, metric):
    D = covey.distance_matrix(X, metric)
    height = np.quantile(D[np.triu_indices(N, 1)], 2e-4)
    tree = tree_of(X, method, metric, max_height=height)
    Z, exact = tree.linkage_matrix, covey.agglomerate(X, method, metric=metric, max_height=height)
    made, all_made = (np.isfinite(t.linkage_matrix[:, 2]).sum() for t in (tree, exact))
    assert tree.recall < 1
    assert 0.79 * all_made < made < all_made
    if method in ("single", "complete"):
        for at, cross in enumerate(cross_distances(Z, D)):
            assert Z[at, 2] == cross.max() if method == "complete" else Z[at, 2] in cross
    else:
        check_heights(Z, X, method)


@pytest.mark.parametrize(("method", "metric"), SERVED)
def test_a_high_threshold(method, metric):
    exact = covey.agglomerate(X, method, metric=metric)
    height = exact.cut(n_clusters=100).height
    tree = tree_of(X, method, metric, 0.95, max_height=height)
    assert 70 < tree.cut(height=np.inf).n_clusters < 130
    if method != "single":
        check_heights(tree.linkage_matrix, X, method)


@pytest.mark.parametrize(("method", "metric"), SERVED)
def test_threads_and_types_change_nothing(method, metric):
    rows = X.astype(np.float32)
    first = tree_of(rows, method, metric, n_jobs=1)
    for table, n_jobs in ((rows, 2), (rows.astype(float), 7)):
        tree = tree_of(table, method, metric, n_jobs=n_jobs)
        assert_array_equal(tree.linkage_matrix, first.linkage_matrix)
        assert tree.recall == first.recall


@pytest.mark.parametrize(("method", "metric"), CENTRED)
def test_a_replayed_union_is_the_stored_one(method, metric, monkeypatch):
    replayed = tree_of(X, method, metric).linkage_matrix
    monkeypatch.setattr(approximate, "_MIN_STORED", 2)
    assert_array_equal(tree_of(X, method, metric).linkage_matrix, replayed)


def test_a_part_of_some_centres_merges_as_they_do(pool):
    whole = dataset_of(X, "euclidean", pool)
    part = whole.as_centres(np.full(N, 0.5), None).among(np.arange(9)).centre_table
    assert isinstance(part, DenseCentres)
    assert (part.has_lightness, part.has_spread) == (True, False)


@pytest.mark.parametrize(("method", "metric"), SERVED)
def test_a_recall_of_one_is_the_exact_tree(method, metric):
    tree = covey.agglomerate(X, method, metric=metric, recall=1)
    assert_array_equal(tree.linkage_matrix, covey.linkage(X, method, metric))
    assert tree.recall == 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "complete"},
        {"method": "centroid"},
        {"method": "average"},
        {"method": "average", "max_height": 0.7},
        {"method": "single", "metric": "cityblock"},
        {"algorithm": "matrix"},
        {"ties": "scipy"},
        {"connectivity": covey.proximity_graph(X, k=3)},
        {"X": None, "distances": covey.pdist(X)},
    ],
    ids=lambda options: " ".join(f"{k}={v}"[:24] for k, v in options.items()),
)
def test_other_calls_stay_exact(options):
    exact, asked = (covey.agglomerate(**{"X": X} | options, recall=r) for r in (1, 0.5))
    assert_array_equal(asked.linkage_matrix, exact.linkage_matrix)
    assert asked.recall == 1


def test_the_recall_is_measured_on_other_rows(monkeypatch):
    drawn, draw = [], CellSearch._drawn
    monkeypatch.setattr(CellSearch, "_drawn", lambda *a: drawn.append(draw(*a)) or drawn[-1])
    tree = tree_of(X, "single")
    steering, judging = (rows for rows, _ in drawn[-2:])
    assert len(np.intersect1d(steering, judging)) < len(judging) / 2
    found, exact = (covey.proximity_graph(X, k=15, recall=r) for r in (0.8, 1))
    assert tree.recall == pytest.approx(found.multiply(exact).nnz / exact.nnz, abs=0.02)


def test_the_recall_is_saved_and_resamples_keep_it(tmp_path):
    tree = tree_of(X)
    tree.save(tmp_path / "tree.npz")
    for twin in (pickle.loads(pickle.dumps(tree)), covey.load(tmp_path / "tree.npz")):
        assert twin.recall == tree.recall < 1
        assert twin._recipe.params(N, None, None, None).recall.asked == 0.8
    assert tree.optimally_ordered().recall == tree.recall
    cut = tree.cut(n_clusters=4)
    assert_array_equal(cut.stability(3, n_jobs=1), cut.stability(3, n_jobs=3))


def test_a_tree_that_cannot_fit_is_refused_before_its_search(monkeypatch):
    monkeypatch.delattr(CellSearch, "keyed")
    with pytest.raises(MemoryError, match=r"at a recall needs [\d.]+ MB.*raise max_memory, or"):
        covey.agglomerate(X, recall=0.9, max_memory=1e6)


def test_an_exact_tree_that_cannot_fit_advises_a_recall_if_that_would():
    rows = embeddings(8000, 256).astype(np.float32)
    need = plan.approximate_bytes(METHODS["ward"], *rows.shape)
    with pytest.raises(MemoryError, match=r"pass recall=0\.9"):
        covey.agglomerate(rows, max_memory=1.5 * need)
    assert covey.agglomerate(rows, max_memory=1.5 * need, recall=0.9).recall < 1
    with pytest.raises(MemoryError, match=r"max_memory, or summarise"):
        covey.agglomerate(rows, max_memory=need / 2)


@pytest.mark.parametrize("method", ["ward", "single"])
def test_ctrl_c(method):
    rows, start = embeddings(100_000, 32), time.monotonic()
    interrupted(
        lambda: covey.agglomerate(rows, method, recall=0.99, n_jobs=1),
        lambda: time.monotonic() > start + 0.7,
    )


@pytest.mark.parametrize("recall", [0.9, 1])
@pytest.mark.parametrize("method", ["ward", "single", "complete"])
def test_progress_moves_only_forward_and_shows_the_time_left(method, recall, capsys):
    covey.agglomerate(embeddings(6000, 32), method, recall=recall, progress=True)
    shown = re.findall(r"(\d+)%\|.*?\| \[[\d:]+<([\d:?]+)", capsys.readouterr().err)
    shares = [int(share) for share, _ in shown]
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert shares.index(100) >= len(shares) - 2
    assert any(0 < int(share) < 100 for share, _ in shown)
    assert shown[-1][1] == "00:00"
