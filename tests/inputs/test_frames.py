import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey

from samples import polars_cases, tied

X = np.column_stack([tied(30, 2, levels=500), np.arange(30) % 2])
COLUMNS = {"a": X[:, 0], "b": X[:, 1].astype(int), "c": X[:, 2] > 0}
NAMES = [f"row {i}" for i in range(30)]
FRAMES = {
    "pandas": pd.DataFrame(COLUMNS, index=NAMES),
    "nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "object": pd.DataFrame(COLUMNS, dtype=object),
    "floats": pd.DataFrame(COLUMNS, dtype=float),
    **dict(polars_cases(lambda pl: [("polars", pl.DataFrame(COLUMNS))])),
}
CALLS = {
    "pdist": covey.pdist,
    "cdist": lambda X: covey.cdist(X, X),
    "similarity_matrix": covey.similarity_matrix,
    "cosine_similarity": covey.cosine_similarity,
    "proximity_graph": lambda X: covey.proximity_graph(X, k=2).toarray(),
    "scatter": lambda X: covey.scatter(X).total,
    "cluster_distance": lambda X: covey.cluster_distance(X[:9], X[9:], "average"),
    "linkage": covey.linkage,
    "affinity_propagation": lambda X: covey.affinity_propagation(X).labels,
    "birch": lambda X: covey.birch(X, 3).centers,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@each_call
@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_frame_gives_the_arrays_result(call, frame):
    assert_array_equal(call(frame), call(X))


@each_call
@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    "cells", [["1"] * 30, np.arange(30).astype("datetime64[ms]")], ids=["text", "dates"]
)
def test_a_column_that_is_not_numbers_is_named(call, library, cells):
    frame = pytest.importorskip(library).DataFrame(COLUMNS | {"extra": cells})
    with pytest.raises(TypeError, match="column 'extra'"):
        call(frame)


@pytest.mark.parametrize(
    "make",
    [lambda data: pd.DataFrame(data).convert_dtypes(), *polars_cases(lambda pl: [pl.DataFrame])],
)
def test_nulls_are_gaps(make):
    frame = make({"a": [1, None, 3], "b": [True, False, None], "c": [0.5, 1.5, 2.5]})
    with pytest.raises(ValueError, match=r"row 1, column 0 \('a'\)"):
        covey.pdist(frame)
    array = [[1, 1, 0.5], [np.nan, 0, 1.5], [3, np.nan, 2.5]]
    assert_array_equal(
        covey.pdist(frame, missing="pairwise"), covey.pdist(array, missing="pairwise")
    )


def test_names_are_kept():
    frame = FRAMES["pandas"]
    assert list(covey.agglomerate(frame).cut(n_clusters=2).names) == NAMES
    assert list(covey.affinity_propagation(frame).names) == NAMES
    assert covey.agglomerate(FRAMES["floats"]).names is None


@pytest.mark.parametrize("other", FRAMES.values(), ids=FRAMES)
def test_columns_are_matched_by_name(other):
    frame = FRAMES["pandas"]
    assert list(covey.scatter(other).columns) == ["a", "b", "c"]
    assert_array_equal(covey.cdist(frame, other[["c", "a", "b"]]), covey.cdist(X, X))
    assert_array_equal(covey.pdist(frame, "segmental", dims=["b"]), covey.pdist(X[:, [1]]))
    with pytest.raises(ValueError, match="must have the columns"):
        covey.cdist(frame, frame.rename(columns={"a": "z"}))


def test_a_matrix_in_a_frame_is_aligned_with_its_index():
    D = pd.DataFrame(covey.distance_matrix(X), index=NAMES, columns=NAMES)
    tree = covey.agglomerate(distances=D[NAMES[::-1]])
    assert_array_equal(tree.linkage_matrix, covey.agglomerate(distances=D.values).linkage_matrix)
    assert list(tree.names) == NAMES


def test_labelled_parameters_are_matched_by_name():
    frame = FRAMES["floats"]
    for metric, name, estimate in (
        ("mahalanobis", "cov", pd.DataFrame.cov),
        ("seuclidean", "V", pd.DataFrame.var),
        ("cityblock", "w", pd.DataFrame.max),
    ):
        shuffled, in_order = estimate(frame[["c", "a", "b"]]), estimate(frame).to_numpy()
        assert_allclose(
            covey.pdist(frame, metric, **{name: shuffled}),
            covey.pdist(X, metric, **{name: in_order}),
        )
