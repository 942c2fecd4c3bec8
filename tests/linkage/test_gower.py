"""Ward, centroid and median linkage take the root of gower, which is Euclidean."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey.estimators import AgglomerativeClustering

RNG = np.random.default_rng(0)
N, STEPS = 600, 20
TABLE = pd.DataFrame(
    {
        "size": np.append([0, STEPS], RNG.integers(STEPS + 1, size=N - 2)),
        "colour": RNG.choice(list("rgb"), N),
        "jitter": np.append([0, 1], RNG.random(N - 2)),
    }
)
CENTRE_METHODS = ["ward", "centroid", "median"]


def coordinates(table):
    """Their squared distances are gower's: a number is a column for each step up to it."""
    cuts = np.sort(TABLE.jitter.to_numpy())
    columns = [
        (table[["size"]].to_numpy() > np.arange(STEPS)) / STEPS**0.5,
        (table[["colour"]].to_numpy() == np.array(list("rgb"))) / 2**0.5,
        (table[["jitter"]].to_numpy() > cuts[:-1]) * np.sqrt(np.diff(cuts)),
    ]
    return np.hstack(columns) / 3**0.5


@pytest.mark.parametrize("n", [80, N])
@pytest.mark.parametrize("method", CENTRE_METHODS)
def test_it_is_the_tree_of_those_coordinates(method, n):
    table, weights = TABLE[:n], RNG.uniform(1, 3, n)
    ours = covey.agglomerate(table, method, metric="gower", weights=weights)
    theirs = covey.agglomerate(coordinates(table), method, weights=weights)
    assert_allclose(ours.linkage_matrix, theirs.linkage_matrix)
    for predict in ("nearest", "linkage"):
        found, expected = (
            tree.cut(n_clusters=5, predict=predict).predict(new, return_distance=True)
            for tree, new in ((ours, TABLE[-30:]), (theirs, coordinates(TABLE[-30:])))
        )
        assert_allclose(found, expected, atol=1e-7)


def test_every_way_to_the_tree():
    expected = covey.linkage(np.sqrt(covey.pdist(TABLE, "gower")), "ward")
    lazy = dd.from_pandas(TABLE, npartitions=3)
    for Z in (
        covey.linkage(TABLE, "ward", "gower"),
        covey.agglomerate(TABLE, metric="gower", ties="scipy").linkage_matrix,
        covey.agglomerate(TABLE, metric="gower", connectivity=np.ones((N, N))).linkage_matrix,
        covey.distributed.agglomerate(lazy, metric="gower").linkage_matrix,
    ):
        assert_allclose(Z, expected)
    model = AgglomerativeClustering(None, metric="gower", distance_threshold=1).fit(TABLE)
    assert_allclose(model.distances_, expected[:, 2])


def test_ties_fall_as_in_scipy():
    table = TABLE[["size", "colour"]][:99]
    ours = covey.agglomerate(table, metric="gower", ties="scipy")
    roots = np.sqrt(covey.pdist(table, "gower"))
    assert_array_equal(
        ours.linkage_matrix, covey.agglomerate(distances=roots, ties="scipy").linkage_matrix
    )


def test_its_clusters_are_measured_and_resampled_by_gower():
    cut = covey.agglomerate(TABLE[:99], metric="gower").cut(height=1)
    assert_allclose(cut.silhouettes(), cut.silhouettes(distances=covey.pdist(TABLE[:99], "gower")))
    assert_array_equal(cut.stability(1, fraction=1), 1)


def test_a_missing_cell_is_refused_unless_it_does_not_count():
    table = TABLE.assign(jitter=TABLE.jitter.mask(TABLE.index == 3))
    with pytest.raises(ValueError, match=r"needs every cell.*row 3, column 2 \('jitter'\)"):
        covey.agglomerate(table, metric="gower")
    covey.agglomerate(table, covey.LanceWilliams.flexible(-0.25), metric="gower")
    covey.agglomerate(table, metric=covey.Metric("gower", w=[1, 1, 0]))


def test_its_centres_cannot_be_saved(tmp_path):
    cut = covey.agglomerate(TABLE, metric="gower").cut(n_clusters=3, predict="linkage")
    with pytest.raises(ValueError, match="has no centres"):
        cut.save(tmp_path / "file", points=False)
