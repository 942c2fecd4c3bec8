import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import covey

from samples import R_POINT_SETS, blobs, labelled_blobs

EXTRAS = {
    "nodendro": {"pam_respects_dendro": False},
    "medoids": {"use_medoids": True},
    "nodendro_nosmall": {"pam_respects_dendro": False, "respect_small_clusters": False},
    "maxpam0": {"max_pam_dist": 0},
}


def options_of(key, data):
    if found := re.fullmatch(r"(hybrid|tree)_m(\d+)_ds(\d)(?:_pam(\d))?", key):
        method, size, depth, pam = found.groups()
        return {
            "method": method,
            "min_size": int(size),
            "deep_split": int(depth),
            "pam": pam == "1",
        }
    if found := re.fullmatch(r"extra_(hybrid|tree)_(\w+)", key):
        extra = EXTRAS.get(found[2], {"cut_height": float(data["extra_cut_height"])})
        return {"method": found[1], "min_size": 10, "deep_split": True, **extra}
    return None


@pytest.mark.parametrize("name", R_POINT_SETS)
def test_every_stored_vector_of_r(public, name):
    data = public(f"reference/{name}")
    tree, condensed = covey.agglomerate(data["X"], "average"), covey.pdist(data["X"])
    runs = {key: options for key in data if (options := options_of(key, data))}
    assert len(runs) == 30
    for key, options in runs.items():
        for source in ({}, {"distances": condensed}):
            assert_array_equal(tree.cut_dynamic(**options, **source).labels + 1, data[key], key)


@pytest.mark.parametrize("linkage", ["average", "ward", "centroid"])
@pytest.mark.parametrize(
    "options", [{}, *EXTRAS.values(), {"method": "tree", "deep_split": True}], ids=str
)
def test_blobs_are_found_and_numbered_by_falling_size(linkage, options):
    X, truth = labelled_blobs(900, 12, centres=6)
    tree = covey.agglomerate(X, linkage)
    groups = tree.cut_dynamic(min_size=70, **options)
    assert (np.diff(groups.sizes) <= 0).all()
    assert groups.sizes.min() >= 70
    if "method" not in options:
        assert adjusted_rand_score(truth, groups.labels) == 1
    assert_array_equal(
        tree.optimally_ordered().cut_dynamic(min_size=70, **options).labels, groups.labels
    )


def test_the_pam_stage_only_adds_members():
    tree = covey.agglomerate(blobs(3000, 2, centres=30), "average")
    without = tree.cut_dynamic(deep_split=4, pam=False).labels
    one, seven = (tree.cut_dynamic(deep_split=4, n_jobs=n).labels for n in (1, 7))
    assert_array_equal(one, seven)
    assert (one < 0).sum() < (without < 0).sum()
    assert adjusted_rand_score(without[without >= 0], one[without >= 0]) == 1


def test_limits_override_deep_split():
    tree = covey.agglomerate(blobs(1500, 2, centres=30), "average")
    by_depth = [tree.cut_dynamic(deep_split=depth).labels for depth in (0, 4)]
    assert by_depth[0].max() < by_depth[1].max()
    assert_array_equal(
        tree.cut_dynamic(deep_split=4, max_core_scatter=0.64, min_gap=0.27).labels, by_depth[0]
    )
    assert by_depth[0].max() <= tree.cut_dynamic(deep_split=2.4).labels.max() <= by_depth[1].max()
    assert tree.cut_dynamic(max_abs_core_scatter=0).n_clusters == 0
    assert tree.cut_dynamic(min_abs_gap=1e9).n_clusters == 0
    assert tree.cut_dynamic(min_split_height=1).n_clusters < by_depth[0].max()
    with pytest.raises(ValueError, match="deep_split"):
        tree.cut_dynamic(deep_split=5)


@pytest.mark.parametrize("method", ["hybrid", "tree"])
def test_small_and_unfinished_trees(method):
    for n in (1, 2, 19):
        assert covey.agglomerate(blobs(n, 2)).cut_dynamic(method=method).n_clusters == 0
    X, truth = labelled_blobs(300, 12, centres=3)
    labels = (
        covey.agglomerate(X, "average", max_height=9)
        .cut_dynamic(method=method, cut_height=9)
        .labels
    )
    assert labels.max() >= 2
    assert all(len(set(truth[labels == label])) == 1 for label in range(labels.max() + 1))
