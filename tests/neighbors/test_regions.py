"""Lists of groups that skip far regions are those of a full scan, to the last bit and tie."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._distance.grouping import Grouping, Reduction
from covey._neighbors.groups import Groups
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.kd_tree.regions import regions_of
from covey._neighbors.registry import index_of

from samples import blobs, brute_force, dataset_of, grid, index_as, tied

N = 2500
PLANE = blobs(N, 2, 20)


def groups_of(X, metric, reduction, pool, retired=0.0):
    """Small clusters of close points, of which a share has no label."""
    labels = covey.agglomerate(X, "complete", metric=metric).cut(n_clusters=len(X) // 3).labels
    is_kept = np.random.default_rng(0).random(labels.max() + 1) >= retired
    labels = np.where(is_kept[labels], np.cumsum(is_kept)[labels] - 1, -1)
    grouping = Grouping.of(labels, int(is_kept.sum()))
    return index_as(KdTreeIndex, dataset_of(X, metric, pool), pool), Groups(grouping, reduction)


def check(index_and_groups, k=9):
    index, groups = index_and_groups
    index.is_subquadratic = True
    expected = brute_force(index.dataset, index.pool).nearest_groups(groups, k)
    for ours, scanned in zip(index.nearest_groups(groups, k), expected, strict=True):
        assert_array_equal(ours, scanned)


@pytest.mark.parametrize("reduction", Reduction)
@pytest.mark.parametrize(
    "metric",
    [
        *["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "geodesic"],
        *["mahalanobis", "great_circle"],
        *[covey.Metric("minkowski", p=p) for p in (1.5, 3)],
        covey.Metric("cityblock", w=[0.01, 5]),
    ],
    ids=str,
)
def test_each_metric_with_boxes(metric, reduction, pool):
    check(groups_of(PLANE, metric, reduction, pool))


def test_a_mixed_table(pool, rng):
    table = pd.DataFrame({"x": PLANE[:, 0], "y": PLANE[:, 1], "kind": rng.choice(list("abc"), N)})
    check(groups_of(table, "gower", Reduction.MEAN, pool))


AWKWARD = {
    "grid": grid(50),
    "repeats": tied(N, 2, 35),
    "huge": PLANE * 1e200,
    "tiny": PLANE * 1e-200,
    "far from the origin": PLANE + 1e9,
    "float32": PLANE.astype(np.float32),
}


@pytest.mark.parametrize("reduction", [Reduction.GREATEST, Reduction.MEAN])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_points(name, metric, reduction, pool):
    check(groups_of(AWKWARD[name], metric, reduction, pool))


@pytest.mark.parametrize(("retired", "k"), [(0.5, 9), (0.99, 2), (0, 1), (0, 200)])
def test_retired_groups_and_lists_longer_than_a_region(retired, k, pool):
    check(groups_of(PLANE, "euclidean", Reduction.MEAN, pool, retired), k)


def test_most_regions_lie_beyond_every_list(pool):
    index, groups = groups_of(blobs(20_000, 2, 20), "euclidean", Reduction.MEAN, pool)
    points, _, formula = index.dataset.coordinates()
    lower_bounds = regions_of(points, formula, groups.grouping, pool).lower_bounds
    assert index.is_subquadratic
    assert np.mean(lower_bounds > index.nearest_groups(groups, 9)[1].max()) > 0.7


def test_rows_that_fill_many_columns_are_scanned(pool, rng):
    assert not index_of(
        dataset_of(rng.normal(size=(N, 12)), "euclidean", pool), pool
    ).is_subquadratic
