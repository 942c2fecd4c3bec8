"""Sparse rows give the dense table's distances, and are never made dense."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey import Metric
from covey._data.sparse.dataset import SparseDataset
from covey._distance.metrics.table import METRICS, Reads
from covey._linkage import plan
from covey._linkage.engines.forest import _GroupLists
from covey.estimators import AgglomerativeClustering

from reference.linkage import check_by_replay
from samples import METHODS, dataset_of, peak_bytes, same_partition, texts

W = np.append(0, np.random.default_rng(0).uniform(0.5, 3, 49))
NAMES = [name for name, d in METRICS.items() if d.reads is Reads.NUMBERS and not d.mixes_columns]
OPTIONS = [
    *(Metric(name) for name in NAMES),
    *(Metric(name, w=W) for name in NAMES if "w" in METRICS[name].parameters),
    *(Metric("minkowski", p=p, w=W) for p in (0.5, 2.5, 3)),
    *(Metric(name, absolute=True) for name in ("cosine", "correlation", "spearman")),
    Metric("chord", center=True, zero="far"),
    Metric("segmental", dims=[40, 3, 17, 8]),
]


def awkward(is_signed, rng):
    """With whole numbers, copies, near copies and, if signed, opposites."""
    X = texts(90, 50).toarray()
    X[np.arange(90), 1 + np.arange(90) % 49] += 1
    X[:30], X[0, 0] = np.ceil(X[:30]), 1
    X *= rng.choice([-1, 1], X.shape) if is_signed else 1
    X[80:] = X[:10] * (1 + 10.0 ** -np.arange(1, 21, 2)[:, None] * rng.random((10, 50)))
    X[75:80] = X[10:15] * (-1 if is_signed else 1)
    return X


@pytest.mark.usefixtures("natively")
class TestNatively:
    @pytest.mark.parametrize("is_signed", [False, True])
    @pytest.mark.parametrize("metric", OPTIONS, ids=lambda metric: str(metric)[8:40])
    def test_each_metric(self, metric, is_signed, rng, pool):
        X = awkward(is_signed and not METRICS[metric.name].needs_counts, rng)
        S, expected = sparse.csr_array(X), covey.distance_matrix(X, metric)
        assert isinstance(dataset_of(S, metric, pool), SparseDataset)
        D = covey.distance_matrix(S, metric)
        assert_allclose(D, expected, rtol=1e-12, atol=1e-14)
        assert_array_equal(D, D.T)
        for rows in (S[60:], X[60:]):
            assert_allclose(
                covey.cdist(rows, S[:60], metric), covey.cdist(X[60:], X[:60], metric), 1e-12, 1e-14
            )

    @pytest.mark.parametrize("metric", ["euclidean", "cityblock", "braycurtis"])
    def test_close_rows_do_not_cancel(self, metric):
        X = np.array([[1e8, 0, 3, 0], [1e8, 0, 3 + 2**-20, 0], [1e8, 0, 3, 0]])
        assert_array_equal(covey.pdist(sparse.csr_array(X), metric), covey.pdist(X, metric))

    @pytest.mark.parametrize("name", ["euclidean", "cityblock", "braycurtis", "seuclidean"])
    def test_a_column_of_timestamps_costs_no_digits(self, name, rng):
        X = awkward(False, rng)[:75]
        X[:, 9] = 1.7e9 + np.arange(75)
        metric = Metric(name, **({"V": W + 1} if name == "seuclidean" else {"w": W}))
        assert_allclose(covey.pdist(sparse.csr_array(X), metric), covey.pdist(X, metric), 1e-13)
        cuts = (
            covey.agglomerate(t, "single", metric=metric).cut(n_clusters=75)
            for t in (X, sparse.csr_array(X))
        )
        assert_array_equal(*(cut.predict(sparse.csr_array(np.eye(1, 50))) for cut in cuts))

    @pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e152, 1e300])
    @pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "seuclidean"])
    def test_any_scale(self, metric, scale, rng):
        X = awkward(True, rng)[:75] * scale
        assert_allclose(covey.pdist(sparse.csr_array(X), metric), covey.pdist(X, metric), 1e-12)

    @pytest.mark.parametrize("form", ["coo", "csc", "bsr", "lil", "dok", "csr"])
    def test_any_format_with_repeats_and_stored_zeros(self, form):
        entries = [3, 1, 0, 2, -2, 4, 1], ([0, 0, 0, 1, 1, 2, 2], [4, 1, 2, 3, 3, 1, 1])
        S = sparse.coo_array(entries, shape=(3, 5), dtype=np.int16).asformat(form)
        assert_array_equal(covey.pdist(S, "jaccard"), [1, 0.5, 1])
        assert_array_equal(covey.pdist(S, "sqeuclidean"), [10, 25, 25])

    def test_unsorted_indices_are_left_as_they_were(self):
        S = sparse.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
        assert covey.pdist(S, "sqeuclidean") == 36
        assert_array_equal(S.indices, [2, 0, 2, 1])

    def test_a_tree_keeps_its_own_rows(self):
        S = texts(40, 30)
        cut, new = covey.agglomerate(S).cut(n_clusters=4), S.copy()
        expected = cut.predict(new)
        S.data[:], S.indices[:] = 0, 10**6
        assert_array_equal(cut.predict(new), expected)
        assert_array_equal(cut.predict(new.toarray()), expected)
        assert len(cut.predict(new[:0])) == 0

    def test_nearly_constant_rows_and_gaps_are_right_too(self, rng):
        X = awkward(True, rng)
        X[3:5] += 1e7
        assert_array_equal(
            covey.pdist(sparse.csr_array(X), "correlation"), covey.pdist(X, "correlation")
        )
        X[7, 7] = np.nan
        assert_array_equal(*(covey.pdist(t, missing="pairwise") for t in (sparse.csr_array(X), X)))

    def test_bad_rows_are_named(self):
        S = sparse.lil_array((4, 9))
        S[[0, 1, 3], [2, 5, 5]] = 1
        with pytest.raises(ValueError, match=r"row 2 of X is zero.*zero='far'"):
            covey.pdist(S, "cosine")
        S[3, 7] = -1
        with pytest.raises(ValueError, match="negative at row 3, column 7"):
            covey.pdist(S, "jensenshannon")
        S[1, 6] = np.nan
        with pytest.raises(ValueError, match="NaN or masked cell at row 1, column 6"):
            covey.pdist(S)

    def test_similarities_of_strangers_are_exactly_zero(self):
        S = texts(60, 200)
        found = covey.cosine_similarity(S)
        assert_allclose(found, covey.cosine_similarity(S.toarray()), atol=1e-15)
        assert_array_equal(found == 0, (S @ S.T).toarray() == 0)

    @pytest.mark.parametrize(
        ("method", "metric"),
        [
            *(
                (m, name)
                for m in ("average", "weighted")
                for name in ("cosine", "sqeuclidean", "spearman")
            ),
            *(
                (m, name)
                for m in METHODS[4:]
                for name in ("euclidean", Metric("chord", center=True))
            ),
        ],
        ids=str,
    )
    def test_centres_with_copies_and_weights(self, method, metric, rng):
        X, weights = (
            np.vstack([awkward(False, rng), texts(130, 50, seed=1).toarray()]),
            rng.integers(1, 4, 220),
        )
        tree = covey.agglomerate(
            sparse.csr_array(X), method, metric=metric, weights=weights, algorithm="low_memory"
        )
        check_by_replay(tree.linkage_matrix, covey.distance_matrix(X, metric), method, weights)


@pytest.mark.parametrize("method", METHODS)
def test_the_engines_for_many_rows_give_the_matrixs_heights(method):
    S, metric = texts(3000, 4000), "euclidean" if method in METHODS[4:] else "cosine"
    S = sparse.vstack([S, S[:200] + texts(200, 4000, 1, seed=1) / 9]).tocsr()
    whole = covey.agglomerate(S, method, metric=metric, algorithm="matrix")
    heights = whole.linkage_matrix[:, 2]
    assert_allclose(covey.linkage(S, method, metric)[:, 2], heights, rtol=1e-9, atol=1e-12)
    low = heights[150] * (1 + 1e-6)
    stopped = covey.agglomerate(S, method, metric=metric, max_height=low)
    assert same_partition(stopped.cut(height=low).labels, whole.cut(height=low).labels)


def strangers(n, common):
    """Few rows share a column, but for one that has these values."""
    words = np.random.default_rng(0).integers(1, 40 * n, (n, 3))
    own = sparse.csr_array((np.ones(3 * n), words.ravel(), 3 * np.arange(n + 1)), (n, 40 * n))
    return own + sparse.csr_array((np.broadcast_to(common, n), (range(n), [0] * n)), own.shape)


@pytest.mark.parametrize("common", [0, 1, np.linspace(0.5, 2, 250)], ids=["none", "tied", "varied"])
@pytest.mark.parametrize("method", METHODS)
def test_rows_that_share_nothing_or_one_word(method, common):
    S, metric = strangers(250, common), "chord" if method in METHODS[4:] else "cosine"
    Z = covey.agglomerate(S, method, metric=metric, algorithm="low_memory").linkage_matrix
    check_by_replay(Z, covey.distance_matrix(S, metric), method)


@pytest.mark.parametrize("method", METHODS[1:4])
def test_strangers_are_joined_at_exactly_1_with_no_matrix(method, monkeypatch):
    monkeypatch.setattr(plan, "leaves_neighbor_lists", lambda *_: pytest.fail("the lists ran out"))
    heights = covey.linkage(strangers(4000, 0), method, "cosine")[:, 2]
    assert np.mean(heights == 1) > 0.85
    assert heights.max() == 1


def test_a_billion_columns_cost_nothing():
    S = texts(300, 500).tocoo()
    wide = sparse.coo_array((S.data, (S.row, S.col.astype(np.int64) * 2**23)), (300, 2**32))

    def use(X):
        tree = covey.agglomerate(X, algorithm="low_memory")
        assert_allclose(tree.linkage_matrix, covey.linkage(S.toarray(), "ward"), rtol=1e-9)
        tree.cut(n_clusters=5).predict(X), tree.score_cuts([3])
        covey.affinity_propagation(X, metric="cosine").predict(X)
        covey.cluster_distance(X, X, "mean"), covey.pdist(X, "spearman")

    assert peak_bytes(lambda: use(wide)) < 2e7


def test_mahalanobis_stays_within_max_memory():
    with pytest.raises(MemoryError, match="too large to make dense: mahalanobis needs"):
        covey.agglomerate(texts(3000, 400), metric="mahalanobis", max_memory=1e7)


@pytest.mark.parametrize("method", ["ward", "average"])
def test_the_estimator_stops_at_a_threshold_and_goes_on(method, monkeypatch):
    monkeypatch.setattr("covey.estimators._agglomerative._WHOLE_TREE_ROWS", 5000)
    S = texts(5200, 3000)
    options = {"linkage": method, "metric": "chord" if method == "ward" else "cosine"}
    model = AgglomerativeClustering(None, distance_threshold=0.2, **options).fit(S)
    assert "dendrogram_" not in vars(model)
    assert same_partition(model.labels_, model.dendrogram_.cut(height=0.2).labels)


@pytest.mark.parametrize("method", METHODS[1:4])
@pytest.mark.parametrize("n_pairs", [0, 150])
def test_a_word_in_every_row_takes_few_passes_where_no_matrix_fits(
    method, n_pairs, monkeypatch, rng
):
    """With many close pairs, the rows for unions run out, and the lists take over again."""
    S = strangers(400, rng.uniform(0.5, 2, 400))
    S = sparse.vstack([S, S[:n_pairs] + strangers(400, 0)[::-1][:n_pairs] * 1.6]).tocsr()
    passes, lists = [], _GroupLists.nearest
    monkeypatch.setattr(_GroupLists, "nearest", lambda *given: passes.append(1) or lists(*given))
    tree = covey.agglomerate(S, method, metric="geodesic", max_memory=300 * S.shape[0])
    check_by_replay(tree.linkage_matrix, covey.distance_matrix(S, "geodesic"), method)
    assert len(passes) < 12
