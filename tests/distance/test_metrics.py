import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance

import covey

from reference import distances as reference
from samples import OLD_SCIPY, blobs, tied

CASES = [(name, {}) for name in reference.FORMULAS if name != "minkowski"] + [
    ("minkowski", {"p": p}) for p in (0.5, 1, 2, 2.5, 3, 7, 12, 40)
]
CORRELATIONS = ("cosine", "correlation", "spearman")
CASES += [(name, {"absolute": True}) for name in CORRELATIONS]
ALL = [*CASES, ("mahalanobis", {}), ("seuclidean", {}), ("segmental", {"dims": [0, 2]})]
NOT_IN_SCIPY = {"chord", "geodesic", "segmental", "spearman", "absolute"}
NOT_METRICS = ("sqeuclidean", "braycurtis", "dice", "yule", *CORRELATIONS)
ON_BOOLEANS = ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
ON_DIFFERENCES = ("euclidean", "cityblock", "chebyshev", "minkowski", "seuclidean", "mahalanobis")
ANGULAR = (*CORRELATIONS, "chord", "geodesic")
seeds = st.integers(0, 2**32 - 1)


def mixed(n=25, dims=9, seed=0):
    """Real numbers of both signs, with enough zeros and repeats for the counting metrics."""
    X = blobs(n, dims, seed=seed)
    return np.where(tied(n, dims, seed=seed) > 2, np.round(X / 8), X)


@pytest.mark.parametrize(("name", "params"), CASES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("gaps", [False, True])
def test_against_the_formula(name, params, weighted, gaps, rng):
    X, w = mixed(dims=14), np.append(0, rng.uniform(0.5, 3, 13)) if weighted else None
    if gaps:
        X[rng.random(X.shape) < 0.15] = np.nan
    actual = covey.pdist(X, name, w=w, missing="pairwise", **params)
    assert_allclose(actual, reference.pdist(X, name, w, **params), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize(
    ("name", "params"), [c for c in ALL if NOT_IN_SCIPY.isdisjoint([c[0], *c[1]])]
)
def test_against_scipy(name, params, rng):
    X, Y = mixed(70), mixed(50, seed=1)
    if name in (*ON_BOOLEANS, "jaccard"):  # which is how SciPy must be given them
        assert_array_equal(covey.pdist(X, name), covey.pdist(X != 0, name))
        X, Y = X != 0, Y != 0
    close = {"rtol": 1e-12, "atol": 1e-14}
    assert_allclose(covey.pdist(X, name, **params), distance.pdist(X, name, **params), **close)
    if name not in ("mahalanobis", "seuclidean") and not (OLD_SCIPY and name == "yule"):
        params = params | {"w": rng.uniform(0.5, 2, 9)}
    assert_allclose(
        covey.cdist(X, Y, name, **params), distance.cdist(X, Y, name, **params), **close
    )


def test_given_parameters():
    X = blobs(30, 4)
    cov = np.cov(blobs(50, 4, seed=1).T)
    expected = distance.pdist(X, "mahalanobis", VI=np.linalg.inv(cov))
    assert_allclose(covey.pdist(X, "mahalanobis", cov=cov), expected)
    assert_allclose(covey.pdist(X, covey.Metric("mahalanobis", VI=np.linalg.inv(cov))), expected)
    assert_allclose(
        covey.pdist(X, "mahalanobis", ddof=0),
        covey.pdist(X, "mahalanobis", cov=np.cov(X.T, ddof=0)),
    )
    V = [1, 2, 3, 4]
    assert_allclose(covey.pdist(X, "seuclidean", V=V), distance.pdist(X, "seuclidean", V=V))
    assert_allclose(
        covey.pdist(X, "segmental", dims=[3, 1]), distance.pdist(X[:, 1::2], "cityblock") / 2
    )
    assert_array_equal(covey.pdist(X, "minkowski", p=np.inf), covey.pdist(X, "Cheby"))
    assert_array_equal(covey.pdist(X, "manhattan"), covey.pdist(X, "cityblock"))


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
def test_weights_repeat_rows_in_estimates(metric, rng):
    X, weights = blobs(20, 3), rng.integers(1, 4, 20)
    repeated = covey.linkage(np.repeat(X, weights, axis=0), "average", metric)[-19:, 2]
    tree = covey.agglomerate(X, "average", metric=metric, weights=weights)
    assert_allclose(tree.linkage_matrix[:, 2], repeated)


def test_a_function_works_wherever_a_metric_is_taken():
    X = blobs(40, 2)
    metric = covey.Metric(lambda u, v, scale: scale * np.abs(u - v).sum(), scale=1)
    for call in (
        lambda m: covey.distance_matrix(X, m),
        lambda m: covey.cdist(X, X[:3], m),
        lambda m: covey.linkage(X, "average", m),
        lambda m: covey.proximity_graph(X, metric=m, k=3).toarray(),
        lambda m: covey.cluster_distance(X[:9], X[9:], "average", metric=m),
        lambda m: covey.affinity_propagation(X, metric=m).exemplars,
    ):
        assert_allclose(call(metric), call("cityblock"))
    with pytest.raises(ValueError, match="returned nan for rows 0 and 1"):
        covey.pdist(X, lambda u, v: np.nan)


@pytest.mark.parametrize(("name", "params"), ALL)
@given(seed=seeds, n=st.integers(14, 40), dims=st.integers(5, 9))
def test_axioms(name, params, seed, n, dims):
    X = mixed(n, dims, seed)
    X[:, 0] += np.arange(1, n + 1) * 100
    D = covey.cdist(X, X, name, **params)
    assert_array_equal(D, D.T)
    assert_array_equal(np.diag(D), (X == 0).mean(axis=1) if name == "russellrao" else 0)
    assert D.min() >= 0
    if name not in NOT_METRICS and params.get("p", 1) >= 1:
        assert (D[:, None] <= (D[:, :, None] + D[None]) * (1 + 1e-12)).all()
    S = covey.similarity_matrix(X, name, scale=3, **params)
    assert_array_equal(np.diag(S), 1)
    assert ((S >= 0) & (S <= 1)).all()
    assert_allclose(S, np.exp(-covey.distance_matrix(X, name, **params) / 3))


@given(seed=seeds, dims=st.integers(1, 6))
def test_mahalanobis_ignores_invertible_maps_and_units(seed, dims):
    rng = np.random.default_rng(seed)
    X = blobs(30, dims, seed=seed)
    C = (
        np.linalg.qr(rng.standard_normal((dims, dims)))[0] * rng.uniform(1, 9, (dims, 1))
    ) * 10.0 ** rng.integers(-12, 12, dims)
    assert_allclose(covey.pdist(X @ C, "mahalanobis"), covey.pdist(X, "mahalanobis"), rtol=1e-9)


@pytest.mark.parametrize("share_missing", [0, 0.2])
def test_spearman_against_pandas(share_missing, rng):
    X = mixed(40, 30)
    X[rng.random(X.shape) < share_missing] = np.nan
    D = covey.distance_matrix(X, "spearman", missing="pairwise")
    assert_allclose(D, 1 - pd.DataFrame(X.T).corr("spearman"), atol=1e-14)
    assert_array_equal(covey.distance_matrix(np.exp(X), "spearman", missing="pairwise"), D)


@pytest.mark.parametrize("name", CORRELATIONS)
def test_absolute_makes_opposite_rows_equal(name):
    X = blobs(37, 11)
    D = covey.distance_matrix(np.vstack([X, -X]), name, absolute=True)
    assert_allclose(D[:37, 37:], D[:37, :37], atol=1e-15)
    assert_allclose(np.diag(D, 37), 0, atol=1e-30)
    assert_array_equal(covey.pdist(X, name, absolute=False), covey.pdist(X, name))


def test_absolute_is_accurate_near_opposite_rows():
    assert_allclose(covey.pdist([[1, 0], [-1, 1e-9]], "cosine", absolute=True), 5e-19, rtol=1e-15)


def test_cosine_similarity():
    X, Y = mixed(), mixed(7, seed=1)
    expected = 1 - distance.cdist(X, Y, "cosine")
    assert_allclose(covey.cosine_similarity(X, Y), expected, atol=1e-15)
    assert_allclose(covey.cosine_similarity(X, Y, absolute=True), abs(expected), atol=1e-15)
    S = covey.cosine_similarity(np.vstack([X, X * 3, -X]), absolute=True)
    assert_array_equal(S, S.T)
    assert_array_equal(np.diag(S), 1)
    assert 0 <= S.min() <= S.max() <= 1


class TestJensenShannon:
    @pytest.mark.parametrize("gaps", [False, True])
    def test_against_the_formula(self, gaps, rng):
        X = np.abs(mixed(dims=14))
        X[gaps & (rng.random(X.shape) < 0.15)] = np.nan
        pairs = itertools.combinations(X.astype(np.longdouble), 2)
        expected = [reference.jensen_shannon(u[u + v >= 0], v[u + v >= 0]) for u, v in pairs]
        assert_allclose(covey.pdist(X, "js", missing="pairwise"), np.array(expected, float), 1e-13)

    def test_against_scipy(self):
        X = np.abs(mixed())
        assert_allclose(covey.pdist(X, "jensenshannon"), distance.pdist(X, "jensenshannon"), 1e-12)

    @pytest.mark.parametrize("gap", [2.0**-12, 2.0**-30])
    def test_close_rows_do_not_cancel(self, gap):
        found = covey.pdist([[1 + gap, 1 - gap], [1 - gap, 1 + gap]], "jensenshannon")
        assert_allclose(found, np.sqrt(gap**2 / 2 + gap**4 / 12), rtol=1e-14)

    def test_what_is_no_distribution(self):
        with pytest.raises(ValueError, match="negative at row 1, column 0"):
            covey.pdist([[1, 2], [-1, 3]], "jensenshannon")
        with pytest.raises(ValueError, match="row 1 of X is zero"):
            covey.pdist([[1, 2], [0, 0]], "jensenshannon")
        with pytest.raises(ValueError, match="ward linkage needs a metric that is Euclidean"):
            covey.linkage([[1, 2], [2, 1]], "ward", "jensenshannon")


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", ANGULAR)
def test_rows_with_no_direction_can_be_far(name, gaps):
    X = blobs(9, 6)
    X[[2, 5]] = [[3], [7]] if name in ("correlation", "spearman") else 0
    X[0, 0] = np.nan if gaps else 1
    D = covey.distance_matrix(X, name, zero="far", missing="pairwise")
    others = np.delete(np.arange(9), [2, 5])
    right_angle = {"chord": np.sqrt(2), "geodesic": np.pi / 2}.get(name, 1)
    assert_allclose(D[[2, 5]][:, others], right_angle, rtol=1e-15)
    assert D[2, 5] == 0
    expected = covey.distance_matrix(X[others], name, missing="pairwise")
    assert_array_equal(D[np.ix_(others, others)], expected)


def test_the_similarity_of_a_row_of_zeros():
    S = covey.cosine_similarity([[0, 0], [1, 2], [0, 0]], zero="far")
    assert_array_equal(S, [[1, 0, 1], [0, 1, 0], [1, 0, 1]])


def test_the_centred_chord_is_the_euclidean_form_of_correlation():
    X = blobs(30, 7)
    chords = covey.pdist(X, "chord", center=True)
    assert_allclose(chords**2 / 2, distance.pdist(X, "correlation"), atol=1e-15)
    for name, way in (("cosine", "'chord'"), ("correlation", r"Metric\('chord', center=True\)")):
        with pytest.raises(ValueError, match=f"use metric={way}"):
            covey.linkage(X, "ward", name)


@pytest.mark.parametrize(
    ("given", "meant"),
    [("cosin", "cosine"), ("Tanimotto", "tanimoto"), ("greatcircle", "great_circle")],
)
def test_an_unknown_metric_suggests_the_nearest(given, meant):
    with pytest.raises(ValueError, match=f"did you mean '{meant}'"):
        covey.pdist([[0], [1]], given)


class TestHardInputs:
    @pytest.mark.parametrize("metric", ON_DIFFERENCES)
    def test_an_offset_changes_nothing(self, metric):
        X = tied(30, 3, levels=1000)
        params = {"p": 3, "w": [1, 3, 7]} if metric == "minkowski" else {}
        assert_allclose(
            covey.pdist(X + 1.7e9, metric, **params), covey.pdist(X, metric, **params), rtol=1e-12
        )

    def test_timestamps(self):
        assert_array_equal(covey.pdist([[1.7e9], [1.7e9 + 1], [1.7e9 + 3]]), [1, 3, 2])

    @pytest.mark.parametrize("scale", [1e200, 1e-200, 3e307, 1e-310])
    def test_squares_neither_overflow_nor_underflow(self, scale):
        X = np.array([[0, 0], [3, 4]]) * scale
        assert_allclose(covey.pdist(X), 5 * scale, rtol=1e-13)
        assert_allclose(covey.pdist(np.array([[3, 4], [4, -3]]) * scale, "cosine"), 1)

    def test_both_extremes_at_once(self):
        X = [[0, 0], [3e-200, 4e-200], [3e200, 4e200]]
        assert_allclose(covey.pdist(X), [5e-200, 5e200, 5e200], rtol=1e-15)

    def test_unsigned_integers(self):
        assert covey.pdist(np.array([[1, 2], [2, 1]], np.uint8), "cityblock") == 2

    @pytest.mark.parametrize("p", [100, 100.5, 1e18])
    def test_large_p(self, p):
        for point in ([4000, 1], [4e-4, 1e-7]):
            assert_allclose(covey.pdist([[0, 0], point], "minkowski", p=p), point[0], rtol=1e-15)

    @pytest.mark.parametrize("metric", [*ANGULAR, "mahalanobis"])
    def test_equal_rows_are_exactly_zero_apart(self, metric):
        X = blobs(37, 11)
        assert not np.diag(covey.distance_matrix(np.vstack([X, X]), metric), 37).any()

    def test_geodesic_near_zero_and_pi(self):
        angles = covey.cdist([[1, 0]], [[1, 1e-9], [0, 1], [-1, 0], [-1, 1e-9]], "geodesic")
        assert_allclose(angles, [[1e-9, np.pi / 2, np.pi, np.pi - 1e-9]], rtol=1e-15)

    @pytest.mark.parametrize("offset", [0, 1e6])
    def test_singular_covariance(self, offset):
        X = blobs(40, 3) + offset
        dependent = np.column_stack([X, X[:, 0] + X[:, 1]])
        for params in ({}, {"cov": np.cov(dependent.T)}):
            with pytest.raises(ValueError, match="rank 3 for 4 columns"):
                covey.pdist(dependent, "mahalanobis", **params)
            within_span = covey.pdist(dependent, "mahalanobis", singular="subspace", **params)
            assert_allclose(within_span, covey.pdist(X, "mahalanobis"), rtol=1e-8)

    @pytest.mark.parametrize("n", [40, 1000])
    def test_a_column_that_is_constant_but_for_rounding(self, n, rng):
        X = rng.normal(size=(n, 3))
        with_total = np.column_stack([X, rng.dirichlet([1] * 5, n).sum(axis=1)])
        with pytest.raises(ValueError, match="rank 3 for 4 columns"):
            covey.pdist(with_total, "mahalanobis")
        within_span = covey.pdist(with_total, "mahalanobis", singular="subspace")
        assert_allclose(within_span, covey.pdist(X, "mahalanobis"))

    def test_scaling_beyond_float64_is_refused(self):
        with pytest.raises(ValueError, match="overflows"):
            covey.pdist([[1e308] * 2, [1e308] * 2, [0, 0]], "mahalanobis", VI=[[3, 2.7], [2.7, 3]])
        with pytest.raises(ValueError, match="spread of X"):
            covey.pdist([[-1.7e308], [1.7e308]], "seuclidean")

    def test_minkowski_of_subnormal_numbers(self):
        assert_allclose(covey.pdist([[0, 0], [1e-310, 1e-310]], "minkowski", p=0.5), 4e-310)

    def test_weights_that_sum_to_one_count_as_one_row(self):
        with pytest.raises(ValueError, match=r"weights.*ddof=0"):
            covey.agglomerate(blobs(40, 3), metric="seuclidean", weights=np.full(40, 1 / 40))

    def test_a_list_of_masked_rows(self):
        with pytest.raises(ValueError, match="row 0, column 1"):
            covey.pdist([np.ma.array([1, 2], mask=[0, 1]), [1, 2]])

    @pytest.mark.parametrize(("name", "params"), ALL)
    @pytest.mark.parametrize("cell", [np.nan, np.inf, np.ma.masked], ids=str)
    def test_a_bad_cell_is_named(self, name, params, cell):
        X = np.ma.array(mixed())
        X[4, 2] = cell
        with pytest.raises(ValueError, match="row 4, column 2"):
            covey.pdist(X, name, **params)

    @pytest.mark.parametrize("metric", ANGULAR)
    def test_a_row_with_no_direction_is_named(self, metric):
        flat = [0.1] * 3 if metric in ("correlation", "spearman") else [0] * 3
        with pytest.raises(ValueError, match=r"row 1 of X is (zero|constant)"):
            covey.pdist([[1, 2, 3], flat], metric)
        with pytest.raises(ValueError, match=r"rows 0 and 1 share only .* (zero|constant)"):
            covey.pdist([[1, 2, 3, np.nan], [*flat, 5]], metric, missing="pairwise")

    def test_rows_with_nothing_in_common(self):
        with pytest.raises(ValueError, match="rows 1 and 2 have no column in common"):
            covey.pdist([[0, 0], [1, np.nan], [np.nan, 1]], missing="pairwise")


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("minkowski", {"p": 0}, "p must"),
        ("euclidean", {"w": [1, -1]}, "w must"),
        ("euclidean", {"w": [1]}, "w must"),
        ("segmental", {"dims": [2]}, "dims must"),
        ("segmental", {"dims": []}, "dims must"),
        ("seuclidean", {}, "column 1 of X is constant"),
        ("seuclidean", {"V": [1, 0]}, "V must"),
        ("mahalanobis", {"cov": [[1, 2], [2, 1]]}, "semi-definite"),
        ("mahalanobis", {"cov": [[1e-300, 1e300], [1e300, 1e-300]]}, "semi-definite"),
        ("mahalanobis", {"cov": [[1, 0], [0.5, 1]]}, "symmetric"),
        ("minkowski", {"p": 0.01, "w": [1e-4, 1]}, "beyond the range"),
        ("mahalanobis", {"cov": np.eye(3)}, "shape"),
        ("euclidean", {"missing": "skip"}, "pairwise"),
        ("cosine", {"zero": "near"}, "far"),
        ("great_circle", {"radius": 0}, "radius must"),
    ],
)
def test_bad_parameters(name, params, message):
    with pytest.raises(ValueError, match=message):
        covey.pdist([[0, 1], [2, 1], [3, 1]], name, **params)


@pytest.mark.parametrize(
    "name",
    [
        *("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule", "jaccard", "hamming"),
        *("seuclidean", "mahalanobis", "jensenshannon", "correlation"),
    ],
)
def test_scipys_function_gives_what_scipys_pdist_does(name, rng):
    X, function = rng.integers(3, size=(30, 12)), getattr(distance, name)
    if name == "jaccard" and distance.jaccard([1], [2]):
        pytest.skip("before 1.15, SciPy's jaccard tells numbers apart")
    assert_allclose(covey.pdist(X, function), distance.pdist(X, function))
    assert_allclose(
        covey.cdist(X, X[:20], covey.Metric(function)),
        distance.cdist(X, X[:20], function),
        atol=1e-15,
    )


def test_scipys_dice_reads_counts_as_true():
    assert_allclose(covey.pdist([[2, 0, 1, 1, 1], [2, 1, 0, 0, 0]], distance.dice), [2 / 3])


def test_scipys_function_keeps_a_parameter_that_only_it_has(rng):
    X = rng.random((9, 4))
    assert_allclose(covey.pdist(X, distance.correlation, centered=False), covey.pdist(X, "cosine"))
