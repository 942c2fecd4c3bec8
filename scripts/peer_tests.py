#!/usr/bin/env python3
"""Run the installed SciPy's and scikit-learn's own test files, with covey's names swapped in.

    python scripts/peer_tests.py [pytest's arguments]

It fails if a test fails that is not listed below, or passes though it is.
"""

import os
import sys
from collections import Counter
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest
from scipy._lib._array_api import xp_capabilities_table

HIERARCHY = "scipy.cluster.hierarchy", "covey.scipy.hierarchy"
DISTANCE = "scipy.spatial.distance", "covey.scipy.distance"
ESTIMATORS = "sklearn.cluster", "covey.estimators"

# Each test module, with the modules whose names it gets from covey.
SWAPS = {
    "scipy.cluster.tests.test_hierarchy": [HIERARCHY, DISTANCE],
    "scipy.spatial.tests.test_distance": [DISTANCE],
    "sklearn.cluster.tests.test_hierarchical": [ESTIMATORS],
    "sklearn.cluster.tests.test_feature_agglomeration": [ESTIMATORS],
    "sklearn.cluster.tests.test_birch": [ESTIMATORS],
    "sklearn.cluster.tests.test_affinity_propagation": [ESTIMATORS],
    "sklearn.cluster.tests.test_hdbscan": [ESTIMATORS],
    "sklearn.cluster.tests.test_dbscan": [ESTIMATORS],
}

# The tests that fail, by the start of their ids. docs/switching.md has each difference.
KNOWN_FAILURES = {
    # test_hierarchical
    "test_compute_full_tree": "children_ is always the whole tree",
    "test_dist_threshold_invalid_parameters": "a threshold may have compute_full_tree=False",
    **{
        f"test_agglomerative_clustering_with_distance_threshold[42-{linkage}]": (
            "with connectivity, all the members' distances count"
        )
        for linkage in ("complete", "average")
    },
    # test_birch
    "test_n_samples_leaves_roots": "it calls the private _get_leaves",
    # test_affinity_propagation
    "test_affinity_propagation_precomputed_with_sparse_input": "a precomputed X may be sparse",
    "test_affinity_propagation_fit_non_convergence": "every run gives usable labels",
    "test_affinity_propagation_predict_non_convergence": "every run gives usable labels",
    "test_affinity_propagation_non_convergence_regressiontest": "the warning's wording",
    "test_affinity_propagation_random_state": "random_state has no effect",
    "test_sparse_input_for_fit_predict": "ties go to the earlier row, and not by random_state",
    # test_hdbscan
    "test_labelling_distinct": "it reads the private _single_linkage_tree_",
    "test_hdbscan_algorithms[haversine-ball_tree]": "a latitude beyond the pole is an error",
    "test_hdbscan_sparse_distances_disconnected_graph": "a graph may be disconnected",
    "test_hdbscan_default_copy_warning": "X is never changed, so copy has no effect",
}


def covey_names(theirs, ours):
    """Those that the peer has too, and that are covey's own objects, not the peer's handed on."""
    theirs, ours = import_module(theirs), import_module(ours)
    names = {}
    for name in set(ours.__all__).intersection(dir(theirs)):
        if (own := getattr(ours, name)) is not (peers := getattr(theirs, name)):
            names[name] = own
            if peers in xp_capabilities_table:  # in which SciPy's tests look up each function
                xp_capabilities_table[own] = xp_capabilities_table[peers]
    return names


class Swap:
    """The names are swapped only while a test module is imported. So the peers' other functions,
    which tests compare with, and those that covey hands calls on to, stay their own."""

    def __init__(self):
        self.modules = {Path(find_spec(module).origin): module for module in SWAPS}
        self.outcomes = {module: Counter() for module in SWAPS}

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector):
        if not isinstance(collector, pytest.Module):
            return (yield)
        swaps = {pair[0]: covey_names(*pair) for pair in SWAPS[self.modules[collector.path]]}
        with ExitStack() as stack:
            for theirs, names in swaps.items():
                stack.enter_context(patch.multiple(theirs, **names))
            report = yield
        if report.failed:
            return report
        imported = vars(collector.obj)
        used = [(imported[n], names[n]) for names in swaps.values() for n in names if n in imported]
        if not used or any(item is not ours for item, ours in used):
            pytest.exit(f"{collector.name} did not get covey's names", 1)
        return report

    def pytest_collection_modifyitems(self, items):
        for item in items:
            for start, reason in KNOWN_FAILURES.items():
                if item.name.startswith(start):
                    item.add_marker(pytest.mark.xfail(reason=reason, strict=True))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        if report.when == "call" or not report.passed:
            outcome = "failed as listed" if hasattr(report, "wasxfail") else report.outcome
            self.outcomes[self.modules[item.path]][outcome] += 1
        return report

    def pytest_terminal_summary(self, terminalreporter):
        for module, outcomes in self.outcomes.items():
            counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
            terminalreporter.write_line(f"{module}: {counts}")


if __name__ == "__main__":
    swap = Swap()
    root = os.path.commonpath(swap.modules)  # so that the peers' conftest.py apply, and not ours
    options = ["-c", os.devnull, "--rootdir", root, "--confcutdir", root, "-p", "no:cacheprovider"]
    # Most of its tests call scikit-learn's function dbscan, which fits the estimator of this name.
    dbscan = patch("sklearn.cluster._dbscan.DBSCAN", import_module(ESTIMATORS[1]).DBSCAN)
    with dbscan, patch.multiple("covey.scipy._calls", _MIN_SIDE=0, _MIN_PAIRS=0):
        sys.exit(pytest.main([*options, "-rx", *map(str, swap.modules), *sys.argv[1:]], [swap]))
