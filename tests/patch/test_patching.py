"""Patching and unpatching, with threads, workers and pickles."""

import inspect
import pickle
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from operator import attrgetter
from threading import Event

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.cluster.hierarchy import linkage
from sklearn import cluster

import covey
from covey._patch import patching, report

from samples import blobs, run_python

X = blobs(200, 3)
TAKEN = ("scipy.cluster.hierarchy.linkage", "")


@pytest.fixture
def is_on(calls):
    def check():
        linkage(X)
        return {(TAKEN,): True, (): False}[tuple(calls())]

    return check


def test_twice_is_as_once(is_on):
    before = linkage.__code__, linkage.__kwdefaults__, vars(linkage).copy()
    covey.unpatch()
    assert not is_on()
    covey.patch()
    covey.patch()
    assert is_on()
    covey.unpatch()
    assert not is_on()
    assert (linkage.__code__, linkage.__kwdefaults__, vars(linkage)) == before


def test_a_block_ends_only_its_own_patch(is_on):
    with covey.patch():
        with suppress(KeyError), covey.patch():
            raise KeyError
        assert is_on()
    assert not is_on()
    with covey.patch():
        covey.unpatch()
        assert not is_on()
        covey.patch()
    assert is_on()


def test_every_name_is_in_the_installed_peers():
    for name, targets in patching._COUNTERPARTS.items():
        module = pytest.importorskip(name)
        with covey.patch():
            for target in targets:
                assert inspect.unwrap(attrgetter(target)(module)) in patching._originals


def test_the_functions_stay_the_same_objects(calls):
    held, before = partial(linkage, X), (inspect.signature(linkage), inspect.getsource(linkage))
    with covey.patch():
        assert hierarchy.linkage is linkage is pickle.loads(pickle.dumps(linkage))
        assert (inspect.signature(linkage), inspect.getsource(linkage)) == before
        held()
    assert calls() == [TAKEN]


def test_an_error_has_the_originals_traceback():
    def frames():
        with pytest.raises(ValueError, match="Invalid method") as caught:
            linkage(X, "wart")
        return traceback.format_exception(caught.value)

    expected = frames()
    with covey.patch():
        assert frames() == expected


def test_a_warning_names_the_callers_line():
    with covey.patch(), pytest.warns(hierarchy.ClusterWarning, match="uncondensed") as caught:
        linkage(1 - np.eye(4))
    assert [warning.filename for warning in caught] == [__file__]


def test_joblibs_cache_of_a_function_holds(tmp_path):
    cached = joblib.Memory(tmp_path, verbose=0).cache(linkage)
    cached(X)
    with covey.patch():
        cached(X[1:])
    assert cached.check_call_in_cache(X)
    assert cached.check_call_in_cache(X[1:])


def test_a_mock_is_passed_over(is_on, monkeypatch):
    monkeypatch.setattr(hierarchy, "linkage", lambda y: "mocked")
    covey.patch()
    assert hierarchy.linkage(X) == "mocked"
    monkeypatch.setattr(hierarchy, "linkage", linkage)
    covey.patch()
    assert is_on()


def test_a_metric_function_is_called_as_often_and_its_error_is_raised():
    pairs = []

    def metric(u, v):
        pairs.append((u, v))
        return float("no number" if len(pairs) == 5 else 1)

    with covey.patch():
        with pytest.raises(ValueError, match="no number"):
            linkage(X[:9], metric=metric)
        linkage(X[:9], metric=metric, optimal_ordering=True)
    assert len(pairs) == 5 + 36


def test_coveys_own_adapter_still_reaches_scipy():
    with covey.patch(), pytest.raises(ValueError, match="Invalid method"):
        covey.scipy.hierarchy.linkage(X, "wart")


def test_threads_call_while_others_patch_and_unpatch(is_on):
    expected, done, interval = linkage(X[:9], "ward"), Event(), sys.getswitchinterval()

    def switch():
        while not done.is_set():
            with covey.patch():
                pass

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            switching = [threads.submit(switch) for _ in range(2)]
            try:
                for Z in threads.map(lambda _: linkage(X[:9], "ward"), range(300)):
                    assert_allclose(Z, expected)
            finally:
                done.set()
        for future in switching:
            future.result()
    finally:
        sys.setswitchinterval(interval)
    assert not patching._originals


def test_other_threads_are_patched(calls):
    with ThreadPoolExecutor(3) as threads, covey.patch():
        list(threads.map(linkage, [X] * 30))
    assert calls() == [TAKEN] * 30


def test_a_pickled_model_needs_no_covey(calls):
    models = cluster.AgglomerativeClustering(), cluster.DBSCAN(), cluster.HDBSCAN(copy=True)
    for model in (*models, cluster.AffinityPropagation(damping=0.8, random_state=0)):
        with covey.patch():
            saved = pickle.dumps(model.fit(X))
        assert calls() == [(f"sklearn.cluster.{type(model).__name__}", "")]
        assert b"covey" not in saved
        assert_array_equal(pickle.loads(saved).labels_, model.fit_predict(X))


def test_patching_imports_no_peer_and_reaches_those_that_come_later():
    run_python("""
        import sys
        import covey
        covey.patch()
        assert not {"scipy", "sklearn", "fastcluster"} & set(sys.modules)
        from scipy.spatial.distance import pdist
        assert "covey.scipy" not in sys.modules
        assert pdist([[0], [2]]) == 2 and "covey.scipy" in sys.modules
        covey.unpatch()
        from scipy.cluster.hierarchy import linkage
        assert "_result" not in linkage.__code__.co_varnames
    """)


def test_the_report_counts_calls_and_reasons():
    lines = ["b \n", "a \n", "a why so\n", "a why so\n", *(f"b at {row}\n" for row in range(7))]
    assert report.text_of(lines).splitlines() == [
        "covey took 2 of 11 calls",
        "  a: took 1 of 3",
        "    left 2: why so",
        "  b: took 1 of 8",
        *(f"    left 1: at {row}" for row in range(5)),
        "    left 2: other reasons",
    ]
