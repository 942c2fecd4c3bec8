"""What the pickles of earlier releases need in order to open.

Version 0 (commit 4a2c954) named classes by the files that held them, private classes too, and held
their attributes as they were. Those that have since moved or changed are supplied here. Version 1
lacked `absent` and `clustering_` of the linkage estimator, whose tree was always whole.
Version 2 had only dense points, and opens as it is. Version 3 lacked the estimators' `n_jobs`.
In version 4 a tree did not know how it was built, and a result knew its rows only by its predictor.
Version 5 lacked affinity propagation's `damping`, and its centres of BIRCH were all Euclidean.
Up to version 6 every cut predicted by linkage, and so a tree of those makes such cuts.
"""

import sys
from contextlib import suppress
from dataclasses import fields
from types import ModuleType
from typing import Any

import numpy as np

from covey._clustering.by_linkage import LinkagePredictor
from covey._clustering.clustered import Clustered, Observations
from covey._clustering.clustering import Clustering
from covey._clustering.prediction import Unpredictable
from covey._core.saving import UPGRADES, State, unpacked
from covey._dendrogram.cuts import Cut, first_merges, level_above
from covey._dendrogram.rules import ByCount
from covey._dendrogram.tree_clustering import TreeClustering
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._metrics.metric import Metric
from covey._spaces.function.space import FunctionMeasure
from covey._spaces.kinds import NumberMeasure, measure_for


class _Dropped:
    """What is now read from the table of metrics."""

    def __new__(cls, *values: Any) -> "_Dropped":
        return super().__new__(cls)


def _become(shell: Any, new: Any) -> None:
    shell.__class__, shell.__dict__ = type(new), vars(new)


class _Measure(NumberMeasure):
    def __setstate__(self, state: State) -> None:
        kind = NumberMeasure if state["function"] is None else FunctionMeasure
        _become(self, kind(*(state[field.name] for field in fields(kind))))


class _Observations(Observations):
    def __setstate__(self, state: State) -> None:
        measure = state.get("measure") or measure_for(state["metric"], state["points"])
        _become(self, Observations(state["points"], measure))


def _with_depths(predictor: State) -> State:
    """It held the whole shape."""
    shape = unpacked(predictor.pop("shape"))
    return predictor | {"depths": None if shape is None else shape.depths}


class _LinkagePredictor(LinkagePredictor):
    def __setstate__(self, state: State) -> None:
        _become(self, LinkagePredictor(**_with_depths(state)))


_MOVED: dict[str, dict[str, type]] = {
    "_core.clustering": {"Clustering": Clustering, "Unpredictable": Unpredictable},
    "_core.points": {"Layout": Layout, "Points": PointSet},
    "_dendrogram.observations": {
        "LinkagePredictor": _LinkagePredictor,
        "Observations": _Observations,
    },
    "_proximity.formula": {"Formula": _Dropped, "Term": _Dropped},
    "_proximity.measure": {"Measure": _Measure},
    "_proximity.metric": {"Metric": Metric},
    "_proximity.registry": {"Definition": _Dropped},
}


def _from_version_0(kind: str, state: State) -> State:
    """Add the attributes that it lacked."""
    if kind == "Dendrogram":
        return {"max_height": None, "_first_names": None} | state
    if kind == "AffinityPropagation" and "_result" in state:
        return {"converged_": state["_result"].converged, "_column_order": None} | state
    if kind == "Birch":
        return {"copy": True} | state
    return state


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


def _from_version_1(kind: str, state: State) -> State:
    if kind == "AgglomerativeClustering":
        state = {"absent": None} | state
        with suppress(KeyError, ValueError):  # it was not fitted, or its tree was edited
            state["clustering_"] = _cut_of_estimator(state)
    return state


def _from_version_3(kind: str, state: State) -> State:
    return {"n_jobs": None} | state if kind == "WeightedEstimator" else state


_LACKED_BY_4 = {"Dendrogram": {"_recipe": None}, "TreeClustering": {"_origin": None}}


def _from_version_4(kind: str, state: State) -> State:
    if kind != "Clustering":
        return state | _LACKED_BY_4.get(kind, {})
    predictor = state["_predictor"]
    if isinstance(predictor, dict) and "shape" in predictor:
        predictor = _with_depths(dict(predictor))
    predictor = unpacked(predictor)
    clustered = Clustered(measure=getattr(predictor, "measure", None))
    if isinstance(predictor, LinkagePredictor) and len(predictor.labels) == len(state["_labels"]):
        clustered = Clustered.of(predictor.observations, predictor.weights)
    return state | {"_predictor": predictor, "_clustered": clustered}


def _from_version_5(kind: str, state: State) -> State:
    return {"damping": None} | state if kind == "ExemplarClustering" else state


def _from_version_6(kind: str, state: State) -> State:
    return {"_predict": "linkage"} | state if kind == "Dendrogram" else state


UPGRADES.update({0: _from_version_0, 1: _from_version_1, 2: lambda kind, state: state})
UPGRADES.update({3: _from_version_3, 4: _from_version_4, 5: _from_version_5, 6: _from_version_6})
for _path, _classes in _MOVED.items():
    _module = sys.modules[f"covey.{_path}"] = ModuleType(f"covey.{_path}")
    vars(_module).update(_classes)
