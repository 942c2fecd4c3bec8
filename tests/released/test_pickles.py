"""What a release pickled opens, and gives the answers that it gave then."""

import json
import pickle
from pathlib import Path

import dask
import numpy as np
import pytest
from numpy.testing import assert_allclose

import covey
from covey._utils.saving import Saved

from released.make import CASES, FRAME, NEW, SAVED, WEIGHTS, answers_of

PICKLES = sorted(Path(__file__).parent.glob("*/*.pickle"))
FILES = sorted(Path(__file__).parent.glob("*/*.npz"))


def opened(name, folder="4a2c954"):
    return pickle.loads((Path(__file__).parent / folder / f"{name}.pickle").read_bytes())


def assert_answers(path, item):
    answers = answers_of(path.stem, item)
    for key, expected in json.loads(path.with_suffix(".json").read_text()).items():
        if (path.stem, key) == ("tree_stopped", "dynamic"):  # which was not the whole tree's
            continue
        if np.asarray(expected).dtype.kind == "f":
            assert_allclose(answers[key], expected, rtol=1e-9, atol=1e-12, err_msg=key)
        else:
            assert answers[key] == expected, key


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_opens_and_answers_and_pickles_again(path, request):
    if path.stem == "birch_lazy" and dask.__version__ != path.with_name("dask.txt").read_text():
        request.applymarker(pytest.mark.xfail(reason="another Dask may not open the labels' graph"))
    item = pickle.loads(path.read_bytes())
    again = pickle.loads(pickle.dumps(item))
    assert_answers(path, item)
    assert_answers(path, again)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_file_opens_and_answers_and_saves_again(path, tmp_path):
    covey.load(path).save(tmp_path / "again")
    assert_answers(path, covey.load(path))
    assert_answers(path, covey.load(tmp_path / "again"))


@pytest.mark.parametrize(
    "path", [p for p in PICKLES if p.stem in SAVED], ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_pickle_can_be_saved(path, tmp_path):
    pickle.loads(path.read_bytes()).save(tmp_path / "file")
    assert_answers(path, covey.load(tmp_path / "file"))


def test_older_results_explain_themselves():
    old, new = opened("cut_weighted"), CASES["cut_weighted"][0]()
    assert_allclose(old.silhouettes(), new.silhouettes())
    old, new = opened("affinity_points"), CASES["affinity_points"][0]()
    assert_allclose(old.silhouettes(X=FRAME), new.silhouettes())
    with pytest.raises(ValueError, match="pickled before cuts kept theirs"):
        opened("cut_ward").stability()
    with pytest.raises(ValueError, match="not known how this tree was built"):
        opened("tree_small").support()


def test_every_public_class_has_a_pickle():
    assert {path.stem for path in PICKLES} == set(CASES)
    assert {path.stem for path in FILES} == set(SAVED)
    items = [pickle.loads(path.read_bytes()) for path in PICKLES if path.stem != "birch_lazy"]
    for module in (covey, covey.estimators):
        for kind in (getattr(module, name) for name in module.__all__):
            is_released = kind is not covey.Estimate
            if isinstance(kind, type) and not issubclass(kind, Warning) and is_released:
                assert any(isinstance(item, kind) for item in items), kind


def test_what_was_added_since_is_there_too():
    assert opened("estimator_affinity").converged_ is True
    assert opened("estimator_birch").get_params()["copy"] is True
    assert opened("cf_tree").metric == "euclidean"
    assert opened("affinity_points").damping is None
    assert opened("tree_stopped").max_height is None
    assert opened("estimator_linkage").get_params()["absent"] is None
    for name in ("linkage", "affinity", "birch"):
        assert opened(f"estimator_{name}").get_params()["n_jobs"] is None


@pytest.mark.parametrize("options", [{}, {"n_clusters": None, "distance_threshold": 1.2}])
@pytest.mark.parametrize("weights", [None, WEIGHTS - 1])
def test_a_linkage_estimator_of_an_unnumbered_pickle_gains_its_cut(options, weights):
    model = covey.estimators.AgglomerativeClustering(linkage="centroid", **options)
    state = Saved.__getstate__(model.fit(FRAME, sample_weight=weights))  # with its rows
    del state["attributes"]["clustering_"], state["attributes"]["absent"]
    old = type(model).__new__(type(model))
    old.__setstate__(state["attributes"])
    assert_allclose(old.clustering_.labels, model.labels_)
    assert set(old.clustering_.predict(NEW)) <= set(model.labels_)


@pytest.mark.parametrize("name", ["estimator_linkage", "estimator_threshold"])
def test_released_linkage_estimators_have_their_cut(name):
    model = opened(name)
    assert_allclose(model.clustering_.labels, model.labels_)


@pytest.mark.parametrize("folder", ["4a2c954", "format_6"])
def test_released_cuts_and_trees_predict_by_linkage(folder):
    old_cut, old_tree = opened("cut_ward", folder), opened("tree_small", folder)
    new = np.random.default_rng(0).uniform(0, 9, (300, 3))
    tree, options = covey.agglomerate(FRAME), {"n_clusters": 5, "min_size": 3}
    by_linkage = tree.cut(**options, predict="linkage").predict(new)
    by_rows = tree.cut(**options).predict(new)
    assert (by_linkage != by_rows).any()
    assert_allclose(old_cut.predict(new), by_linkage)
    assert_allclose(old_tree.cut(**options).predict(new), by_linkage)
    assert_allclose(old_tree.cut(**options, predict="nearest").predict(new), by_rows)


@pytest.mark.parametrize("columns", [["a", "b"], ["pickup_longitude", "pickup_latitude"]])
def test_released_places_read_longer_names_by_position_as_they_were_fitted(columns):
    cut, new = covey.load(Path(__file__).parent / "format_6" / "kind_places.npz"), NEW[["a", "b"]]
    assert_allclose(cut.predict(new.set_axis(columns, axis=1)), cut.predict(new.to_numpy()))
    assert_allclose(
        cut.predict(new.set_axis(["lat", "lon"], axis=1).iloc[:, ::-1]), cut.predict(new)
    )
