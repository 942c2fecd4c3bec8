"""What the pickles of earlier releases need in order to open.

Version 0 (commit 4a2c954) had no number. It named classes by the files that held them, private
classes too, and held their attributes as they were. Those that have since moved are supplied here.
Up to version 6 every cut predicted by linkage, and so a tree of those makes such cuts.
"""

import sys
from contextlib import suppress
from dataclasses import fields
from types import ModuleType
from typing import Any

import numpy as np

from covey._clusters.by_linkage import LinkagePredictor
from covey._clusters.centres import Centres
from covey._clusters.clustered import Clustered, Observations
from covey._clusters.clustering import Clustering
from covey._clusters.prediction import Unpredictable
from covey._data.function import FunctionMetric
from covey._data.kinds import NumericMetric, fitted_metric_for
from covey._distance.metrics.metric import Metric
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._linkage.methods import LanceWilliams, _Flexible
from covey._tree.cuts import Cut, first_merges, level_above
from covey._tree.dendrogram import Dendrogram, TreeClustering
from covey._tree.rules import ByCount
from covey._tree.shape import Shape
from covey._utils.saving import UPGRADES, State


class _Dropped:
    """What is now read from the table of metrics."""

    def __new__(cls, *values: Any) -> "_Dropped":
        return super().__new__(cls)


def _become(shell: Any, new: Any) -> None:
    shell.__class__, shell.__dict__ = type(new), vars(new)


class _FittedMetric(NumericMetric):
    def __setstate__(self, state: State) -> None:
        kind = NumericMetric if state["function"] is None else FunctionMetric
        _become(self, kind(*(state[field.name] for field in fields(kind))))


class _Observations(Observations):
    def __setstate__(self, state: State) -> None:
        measure = state.get("measure") or fitted_metric_for(state["metric"], state["points"])
        _become(self, Observations(state["points"], measure))


class _LinkagePredictor(LinkagePredictor):
    def __setstate__(self, state: State) -> None:
        shape = state.pop("shape")
        _become(self, LinkagePredictor(**state, depths=None if shape is None else shape.depths))


_MOVED: dict[str, dict[str, type]] = {
    "_birch.centres": {"Centres": Centres},
    "_core.clustering": {"Clustering": Clustering, "Unpredictable": Unpredictable},
    "_core.points": {"Layout": Layout, "Points": PointSet},
    "_dendrogram.dendrogram": {"Dendrogram": Dendrogram, "TreeClustering": TreeClustering},
    "_dendrogram.observations": {
        "LinkagePredictor": _LinkagePredictor,
        "Observations": _Observations,
    },
    "_dendrogram.shape": {"Shape": Shape},
    "_hierarchy.methods": {"LanceWilliams": LanceWilliams, "_Flexible": _Flexible},
    "_proximity.formula": {"Formula": _Dropped, "Term": _Dropped},
    "_proximity.measure": {"Measure": _FittedMetric},
    "_proximity.metric": {"Metric": Metric},
    "_proximity.registry": {"Definition": _Dropped},
}


def _cut_of_estimator(state: State) -> TreeClustering:
    from covey.estimators._labels import sklearn_labels  # loaded with the estimator's class

    tree, count, labels = state["dendrogram_"], state["n_clusters_"], state["labels_"].copy()
    shape = tree._shape
    is_kept = first_merges(shape, count)
    if state["n_clusters"] is None:  # a threshold keeps the lowest subtrees
        is_kept[np.argsort(shape.peaks, kind="stable")] = is_kept.copy()
    cut = Cut(sklearn_labels(shape, is_kept), count, level_above(shape, is_kept))
    own = tree._clustering(shape, cut, ByCount(count), "linkage")
    # Rows of weight 0 have labels, but their names and points were not kept.
    is_whole, cut = len(labels) == shape.n, cut._replace(labels=labels)
    clustered = own._clustered if is_whole else Clustered(measure=own._clustered.measure)
    return TreeClustering(cut, tree.names if is_whole else None, own._predictor, clustered)


def _with_clustered(state: State) -> State:
    """A result knew its rows only by its predictor."""
    predictor = state["_predictor"]
    clustered = Clustered(measure=getattr(predictor, "measure", None))
    if isinstance(predictor, LinkagePredictor) and len(predictor.labels) == len(state["_labels"]):
        clustered = Clustered.of(predictor.observations, predictor.weights)
    return state | {"_clustered": clustered}


_LACKED_BY_0: dict[str, State] = {
    "AgglomerativeClustering": {"absent": None},
    "Birch": {"copy": True},
    "Dendrogram": {"max_height": None, "_first_names": None, "_recipe": None},
    "ExemplarClustering": {"damping": None},
    "TreeClustering": {"_origin": None},
    "WeightedEstimator": {"n_jobs": None},
}


def _from_version_0(kind: str, state: State) -> State:
    state = _LACKED_BY_0.get(kind, {}) | state
    if kind == "Clustering":
        return _with_clustered(state)
    if kind == "AffinityPropagation" and "_result" in state:
        return {"converged_": state["_result"].converged, "_column_order": None} | state
    if kind == "AgglomerativeClustering":
        with suppress(KeyError, ValueError):  # it was not fitted, or its tree was edited
            state["clustering_"] = _cut_of_estimator(state)
    return state


def _from_version_6(kind: str, state: State) -> State:
    return {"_predict": "linkage"} | state if kind == "Dendrogram" else state


UPGRADES.update({0: _from_version_0, 6: _from_version_6})
for _path, _classes in _MOVED.items():
    _module = sys.modules[f"covey.{_path}"] = ModuleType(f"covey.{_path}")
    vars(_module).update(_classes)
