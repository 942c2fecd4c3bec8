"""Odd input to every public call: a sound answer or a clear error, never a crash or a NaN."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

import covey
from covey._distance.metrics.table import METRICS

from errors import clear_errors
from samples import METHODS

ODD = [0, -1, 1, 2, 0.5, 10**30, 1e-300, np.inf, np.nan, "x", None, True, [1]]
odd = st.sampled_from(ODD)
metrics = st.sampled_from([*METRICS, *(covey.Metric(name, missing="pairwise") for name in METRICS)])
algorithms = st.sampled_from(["auto", "matrix", "low_memory"])


@st.composite
def tables(draw, dims=None):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    shape = (
        draw(st.sampled_from([0, 1, 2, 3, 9, 33, 130, 330])),
        dims or draw(st.sampled_from([1, 2, 3, 9])),
    )
    X = draw(
        st.sampled_from(
            [rng.normal(size=shape), rng.integers(-1, 2, shape) * 1.0, rng.random(shape) + 1e9]
        )
    )
    X = X * draw(
        st.sampled_from(
            [1, 1, 1, 1e-320, 1e-160, 1e150, 1e298, 10.0 ** rng.integers(-200, 200, shape)]
        )
    )
    if X.size and draw(st.integers(0, 7)) == 0:
        X.flat[rng.integers(X.size)] = draw(st.sampled_from([np.nan, np.inf, 1.7e308, -1.7e308]))
    with np.errstate(all="ignore"):
        X = X.astype(draw(st.sampled_from(["f8"] * 6 + ["f4", ">f8", "i1", "u8", "?", "O"])))
    return draw(st.sampled_from([X, X[::-1], np.asfortranarray(X), X, X, X[:, ::-1], X.ravel()]))


def options(**usual):
    """Some of these arguments, now and then with an odd value."""
    mixed = {
        name: st.sampled_from(list(values) * (4 * len(ODD) // len(values)) + ODD)
        for name, values in usual.items()
    }
    return st.fixed_dictionaries({}, optional=mixed)


def assert_no_nan(*results):
    for result in results:
        assert not np.isnan(result).any()


def assert_labels(clustering, n):
    assert clustering.labels.shape == (n,)
    assert (
        -1 <= clustering.labels.min() <= clustering.labels.max() < max(clustering.n_clusters, 0)
        or not clustering.n_clusters
    )


many = settings(max_examples=250)
LONG = {"n_jobs": [1, 3], "max_memory": [1e9, 1e5]}


@many
@given(tables(), metrics, options(**LONG), options(k=[1, 2], radius=[1.0], symmetric=[False]))
def test_proximity(X, metric, shared, limits):
    for call in (
        lambda: covey.pdist(X, metric, **shared),
        lambda: covey.cdist(X, X[:2], metric, **shared),
        lambda: covey.distance_matrix(X, metric, dtype=np.float32),
        lambda: covey.similarity_matrix(X, metric, scale=limits.get("radius", 1)),
        lambda: covey.cosine_similarity(X, **shared),
        lambda: covey.proximity_graph(X, metric=metric, **limits, **shared).data,
        lambda: covey.scatter(X, np.arange(len(X)) % 3).per_cluster,
        *(
            lambda method=method: covey.cluster_distance(X[:2], X[2:], method, metric=metric)
            for method in ("mean", "nearest", "farthest", "average", "statistical")
        ),
    ):
        with clear_errors():
            assert_no_nan(call())


@many
@given(
    tables(3),
    st.sampled_from(list(METRICS)),
    st.sampled_from(["p", "w", "V", "VI", "cov", "dims", "ddof"]),
    odd | arrays.arrays(float, st.sampled_from([3, (3, 3)])),
)
def test_metric_parameters(X, name, parameter, value):
    name = {"p": "minkowski", "V": "seuclidean", "dims": "segmental", "w": name}.get(
        parameter, "mahalanobis"
    )
    with clear_errors():
        assert_no_nan(covey.pdist(X, name, **{parameter: value}))


def use_tree(tree, X, cut):
    assert_no_nan(tree.linkage_matrix)
    covey.Dendrogram.from_linkage(tree.linkage_matrix)
    for call in (
        lambda: assert_labels(tree.cut(**cut), tree.n_leaves),
        lambda: assert_labels(tree.cut_longest_branch(), tree.n_leaves),
        lambda: assert_labels(tree.cut_dynamic(min_size=cut.get("min_size", 2)), tree.n_leaves),
        lambda: assert_labels(
            tree.cut_dynamic(method="tree", min_size=1, deep_split=True), tree.n_leaves
        ),
        lambda: tree.cut(n_clusters=2).predict(X),
        lambda: assert_no_nan(tree.score_cuts().tolist()),
        lambda: assert_no_nan(tree.cophenetic(), tree.cophenetic_correlation()),
        lambda: tree.optimally_ordered().to_newick(),
    ):
        with clear_errors():
            call()


cuts = options(n_clusters=[2], height=[1.0], min_size=[2])


@settings(max_examples=400)
@given(
    tables(),
    st.sampled_from([*METHODS, covey.LanceWilliams.flexible(-0.25)]),
    st.just("euclidean") | metrics,
    algorithms,
    options(max_height=[1.0], **LONG),
    cuts,
    st.integers(0, 7),
)
def test_hierarchies(X, method, metric, algorithm, extra, cut, variant):
    rng, n = np.random.default_rng(variant), len(X)
    if variant & 1:
        extra |= {"weights": 10.0 ** rng.uniform(-30, 30, n)}
    if variant > 5:
        extra |= {"connectivity": rng.random((n, n)) < 0.1}
    with clear_errors():
        source = (
            {"distances": covey.pdist(X, metric)}
            if variant in (2, 3)
            else {"X": X, "metric": metric}
        )
        use_tree(covey.agglomerate(method=method, algorithm=algorithm, **source, **extra), X, cut)


@many
@given(st.integers(2, 12), st.data(), cuts)
def test_damaged_linkage_matrices(n, data, cut):
    X = np.arange(n)[:, None] ** 1.5
    Z = covey.linkage(X)
    for _ in range(data.draw(st.integers(1, 2))):
        Z.flat[data.draw(st.integers(0, Z.size - 1))] = data.draw(
            st.integers(-1, 2 * n) | st.floats()
        )
    with clear_errors():
        use_tree(covey.Dendrogram.from_linkage(Z, X=X, method="median"), X, cut)


@many
@given(
    tables().filter(lambda X: len(X) < 300),
    metrics,
    algorithms,
    options(
        preference=[-1.0, "min"],
        n_clusters=[2],
        damping=[0.7],
        polish=[True],
        convergence_iter=[3],
        **LONG,
    ),
    st.sampled_from(["X", "dense", "sparse"]),
)
def test_affinity(X, metric, algorithm, extra, form):
    with clear_errors():
        source = {"X": X, "metric": metric}
        if form != "X":
            S = -covey.distance_matrix(X, metric)
            source = {"similarities": S if form == "dense" else sparse.csr_array(np.triu(S))}
        result = covey.affinity_propagation(
            **source, **extra, algorithm=algorithm, max_iter=30, keep_messages=True
        )
        assert_labels(result, len(X))
        assert_no_nan(result.net_similarity, result.criterion, covey.preference_range(**source))


@many
@given(
    tables(),
    st.sampled_from([1, 2, 2, None, 0]),
    st.sampled_from([*METHODS, "affinity"]),
    options(
        max_entries=[5],
        threshold=[0.1],
        branching=[2],
        max_entry_weight=[9],
        outlier_fraction=[0.5],
    ),
    options(max_memory=[3e4], outlier_factor=[2], refine_passes=[1]).filter(
        lambda o: o.get("refine_passes") != 10**30
    ),
)
def test_birch(X, n_clusters, method, tree_options, extra):
    with clear_errors():
        result = covey.birch(X, n_clusters, method=method, **tree_options, **extra)
        assert_labels(result, len(X))
        assert_no_nan(result.centers, result.radii, result.outlier_score(X))
