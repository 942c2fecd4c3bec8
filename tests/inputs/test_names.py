"""Arguments are matched to rows and columns by name, wherever both sides have names."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey.estimators import AffinityPropagation, AgglomerativeClustering, Birch

from samples import blobs, polars_cases

N = 16
NAMES = [f"row {i}" for i in range(N)]
ORDER = np.random.default_rng(1).permutation(N)
FRAME = pd.DataFrame(blobs(N, 2, centres=4), index=NAMES, columns=["lat", "lon"])
D = pd.DataFrame(covey.distance_matrix(FRAME), index=NAMES, columns=NAMES)
WEIGHTS = pd.Series(1.0 + np.arange(N) ** 2, index=NAMES)
PREFERENCE = pd.Series(np.where(np.arange(N) % 5, -900.0, -1), index=NAMES)
LABELS = pd.Series(np.arange(N) // 4, index=NAMES)
CHAIN = pd.DataFrame(np.eye(N, k=1), index=NAMES, columns=NAMES)
TREE = covey.agglomerate(FRAME, "average")


def linkage(*points, **arguments):
    return covey.agglomerate(*points, **arguments).linkage_matrix


def net(*points, **arguments):
    return covey.affinity_propagation(*points, **arguments).net_similarity


ROW_WISE = {
    "linkage weights": (WEIGHTS, lambda w: linkage(FRAME, weights=w)),
    "matrix weights": (WEIGHTS, lambda w: linkage(distances=D, weights=w)),
    "connectivity": (CHAIN, lambda graph: linkage(FRAME, connectivity=graph)),
    "matrix connectivity": (CHAIN, lambda graph: linkage(distances=D, connectivity=graph)),
    "correlation": (D, lambda d: TREE.cophenetic_correlation(distances=d)),
    "scores": (D, lambda d: TREE.score_cuts(distances=d).silhouette),
    "dynamic": (D, lambda d: TREE.cut_dynamic(min_size=2, distances=d).labels),
    "order": (D, lambda d: TREE.optimally_ordered(distances=d).leaves),
    "scatter labels": (LABELS, lambda labels: covey.scatter(FRAME, labels).means),
    "scatter weights": (WEIGHTS, lambda w: covey.scatter(FRAME, weights=w).total),
    "affinity weights": (WEIGHTS, lambda w: net(FRAME, weights=w)),
    "affinity matrix weights": (WEIGHTS, lambda w: net(distances=D, weights=w)),
    "preference": (PREFERENCE, lambda p: net(FRAME, preference=p)),
    "matrix preference": (PREFERENCE, lambda p: net(similarities=-D, preference=p.to_frame())),
    "birch": (WEIGHTS, lambda w: covey.birch(FRAME, 2, weights=w).centers),
    "batches": (WEIGHTS, lambda w: covey.birch([(FRAME, w)], 2).centers),
    "insert": (WEIGHTS, lambda w: covey.CFTree().insert(FRAME, w).features.weights),
    "refine": (WEIGHTS, lambda w: covey.birch(FRAME, 2).refine(FRAME, weights=w).centers),
    "feature": (WEIGHTS, lambda w: covey.ClusteringFeature.from_points(FRAME, w).centroid),
    "leaf names": (
        LABELS,
        lambda names: covey.Dendrogram.from_linkage(linkage(FRAME), X=FRAME, names=names).names,
    ),
    "estimator connectivity": (
        CHAIN,
        lambda graph: AgglomerativeClustering(connectivity=graph).fit(FRAME).children_,
    ),
    "estimator preference": (
        PREFERENCE,
        lambda p: AffinityPropagation(preference=p).fit(FRAME).cluster_centers_indices_,
    ),
    "linkage sample_weight": (
        WEIGHTS,
        lambda w: AgglomerativeClustering().fit(FRAME, sample_weight=w).dendrogram_.linkage_matrix,
    ),
    "affinity sample_weight": (
        WEIGHTS,
        lambda w: AffinityPropagation(damping=0.9).fit_predict(FRAME, sample_weight=w),
    ),
    "birch sample_weight": (
        WEIGHTS,
        lambda w: Birch(threshold=2).fit(FRAME, sample_weight=w).subcluster_centers_,
    ),
}
row_wise = pytest.mark.parametrize(("argument", "call"), ROW_WISE.values(), ids=ROW_WISE)


def shuffled(table):
    return table.iloc[ORDER] if table.ndim == 1 else table.iloc[ORDER, ORDER]


def renamed(table, names):
    table = table.set_axis(names)
    return table if table.ndim == 1 else table.set_axis(names, axis=1)


@row_wise
def test_rows_go_by_name_and_a_default_index_by_position(argument, call):
    expected = call(argument)
    assert_array_equal(call(shuffled(argument)), expected)
    assert_array_equal(call(renamed(argument, pd.RangeIndex(N))), expected)
    assert not np.array_equal(call(renamed(shuffled(argument), pd.RangeIndex(N))), expected)


@row_wise
@pytest.mark.parametrize(
    "names", [[*NAMES[:-1], "other"], list(range(1, N + 1))], ids=["one", "all"]
)
def test_other_names_are_an_error(argument, call, names):
    with pytest.raises(ValueError, match=r"must have the rows \['row 0'.*it lacks 'row"):
        call(renamed(argument, names))


def test_four_rows_on_a_line():
    frame = pd.DataFrame({"x": [0, 1, 10, 12]}, index=list("abcd"))
    other = frame.loc[list("acbd")]
    distances = pd.DataFrame(covey.distance_matrix(other), other.index, other.index)
    correlation = covey.agglomerate(frame, "average").cophenetic_correlation(distances=distances)
    assert correlation == pytest.approx(0.978, abs=5e-4)


@pytest.mark.parametrize("names", [list("aabb"), [1.5, np.nan, 3, 3], [pd.NA, "a", "b", "b"]])
def test_repeated_and_missing_names_must_be_in_the_same_order(names):
    frame, weights = FRAME[:4].set_axis(names), WEIGHTS[:4].set_axis(names)
    assert_array_equal(linkage(frame, weights=weights), linkage(frame, weights=weights.to_numpy()))
    with pytest.raises(ValueError, match=r"weights must have the rows.*some names repeat"):
        linkage(frame, weights=weights[::-1])


def test_a_clustering_is_matched_to_the_rows_too():
    groups = TREE.cut(n_clusters=4)
    assert_allclose(
        covey.scatter(FRAME.iloc[ORDER], groups).means, covey.scatter(FRAME, groups).means
    )


READERS_OF_PER_SQUARE = {
    "linkage": lambda M: linkage(distances=M),
    "similarities": lambda M: linkage(similarities=1 - M / 99),
    "asymmetric": lambda M: net(similarities=-M * np.arange(1, N + 1)[:, None]),
    "predict": lambda M: covey.affinity_propagation(distances=M).predict(M),
    "graph": lambda M: covey.proximity_graph(distances=M, k=2).toarray(),
    "connectivity": lambda M: linkage(FRAME.to_numpy(), connectivity=M < 5),
    "estimator": lambda M: AgglomerativeClustering(4, metric="precomputed").fit(M).children_,
    "affinity estimator": lambda M: AffinityPropagation(affinity="precomputed").fit(-M).predict(-M),
}
each_reader = pytest.mark.parametrize(
    "read", READERS_OF_PER_SQUARE.values(), ids=READERS_OF_PER_SQUARE
)


@each_reader
@pytest.mark.parametrize(("first", "form"), [(0, "{}"), (1, "{}"), (101, "{}"), (5, "{:03}")])
def test_a_square_from_csv_with_its_columns_shuffled(read, first, form):
    numbers = [form.format(first + row) for row in range(N)]
    text = renamed(D, numbers).iloc[:, ORDER].to_csv()
    frame = pd.read_csv(io.StringIO(text), index_col=0)
    assert frame.index.dtype.kind == "i"
    assert_allclose(read(frame), read(D.to_numpy()), atol=1e-12)


@each_reader
@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(D.to_numpy(), columns=ORDER),
        D.set_axis([f"x{i}" for i in range(N)], axis=1),
        D.rename(columns={"row 3": "row.3"}),
        pd.DataFrame(D.to_numpy(), index=ORDER),
        pd.DataFrame(D.to_numpy(), index=range(1, N + 1), columns=map(str, range(N))),
        pd.DataFrame(D.to_numpy(), index=["a", "a", *NAMES[2:]], columns=["a", "a.1", *NAMES[2:]]),
    ],
    ids=[
        "counted rows",
        "other names",
        "one name mangled",
        "counted columns",
        "from 1",
        "repeated",
    ],
)
def test_a_square_whose_columns_are_already_in_order(read, frame):
    assert_array_equal(read(frame), read(D.to_numpy()))


@each_reader
def test_a_square_whose_names_disagree(read):
    with pytest.raises(ValueError, match=r"must have the columns.*it lacks 'row 3'"):
        read(D.rename(columns={"row 3": "row.3"}).iloc[:, ORDER])


@pytest.mark.parametrize(
    "call",
    [
        lambda new: covey.cdist(FRAME, new),
        lambda new: covey.cluster_distance(FRAME, new, "farthest"),
    ],
)
def test_two_tables_with_no_column_in_common_go_by_position(call):
    assert_array_equal(call(FRAME.add_prefix("store_")), call(FRAME))
    with pytest.raises(ValueError, match=r"must have the columns.*it lacks 'lon'"):
        call(FRAME.rename(columns={"lon": "store_lon"}))


@pytest.mark.parametrize(
    "call",
    [
        TREE.cut(n_clusters=4).predict,
        covey.affinity_propagation(FRAME).predict,
        covey.birch(FRAME, 4).predict,
        lambda new: covey.CFTree().insert(FRAME).insert(new).features.centroids,
        lambda new: (
            covey.CFTree().insert(FRAME).merge(covey.CFTree().insert(new)).features.centroids
        ),
    ],
)
def test_new_rows_with_no_column_in_common_are_refused(call):
    with pytest.raises(ValueError, match=r"it lacks 'lat'.*\.to_numpy\(\)"):
        call(FRAME.add_prefix("store_"))
    assert_array_equal(call(FRAME.add_prefix("store_").to_numpy()), call(FRAME))
    assert_array_equal(call(FRAME[["lon", "lat"]].rename(columns=str.upper)), call(FRAME))
    with pytest.raises(ValueError, match=r"must have the columns.*it lacks 'lon'"):
        call(FRAME.rename(columns={"lon": "store_lon"}))


def test_a_parameter_whose_names_disagree():
    with pytest.raises(ValueError, match=r"w must have the columns.*it lacks 'lat'"):
        covey.pdist(FRAME, w=pd.Series({"lon": 1, "latitude": 2}))


@each_reader
def test_a_square_of_dates_from_csv(read):
    text = renamed(D, pd.date_range("2020", periods=N).strftime("%Y-%m-%d")).iloc[:, ORDER].to_csv()
    frame = pd.read_csv(io.StringIO(text), index_col=0, parse_dates=True)
    assert_allclose(read(frame), read(D.to_numpy()), atol=1e-12)


def test_a_square_whose_counted_rows_were_shuffled():
    tree = covey.agglomerate(distances=pd.DataFrame(D.to_numpy()).iloc[ORDER])
    assert_array_equal(tree.linkage_matrix, linkage(distances=shuffled(D).to_numpy()))
    assert_array_equal(tree.names, ORDER)


def test_a_directed_graph_with_the_index_of_shuffled_rows():
    frame = FRAME.set_axis(ORDER)
    graph = covey.proximity_graph(frame, k=2).toarray()
    expected = linkage(frame, connectivity=graph)
    assert_array_equal(linkage(frame, connectivity=pd.DataFrame(graph, index=ORDER)), expected)


@pytest.mark.parametrize(
    "square",
    [
        *polars_cases(lambda pl: [pytest.param(pl.DataFrame(D.to_numpy()), id="polars")]),
        pytest.param(pd.DataFrame(D.to_numpy()).rename(columns=str), id="csv"),
        pytest.param(pd.DataFrame(D.to_numpy(), columns=[f"V{i + 1}" for i in range(N)]), id="R"),
    ],
)
def test_automatic_names_go_by_position(square):
    assert TREE.cophenetic_correlation(distances=square) == TREE.cophenetic_correlation(distances=D)
    assert_array_equal(
        linkage(distances=square, weights=WEIGHTS), linkage(distances=D, weights=WEIGHTS)
    )


def test_renamed_leaves_answer_to_both_their_names():
    tree, shown = covey.agglomerate(distances=D), [name.title() for name in NAMES]
    expected = tree.cophenetic_correlation(distances=D)
    tree.names = shown
    wrapped = covey.Dendrogram.from_linkage(tree.linkage_matrix, X=FRAME, names=shown)
    for frame in (shuffled(D), shuffled(renamed(D, shown))):
        assert tree.cophenetic_correlation(distances=frame) == expected
        assert wrapped.cophenetic_correlation(distances=frame) == expected
