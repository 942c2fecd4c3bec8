"""What the pickles of earlier releases need in order to open.

Version 0 (commit 4a2c954) named classes by the files that held them, private classes too, and held
their attributes as they were. Those that have since moved or changed are supplied here.
"""

import sys
from dataclasses import fields
from types import ModuleType
from typing import Any

from covey._clustering.clustering import Clustering, Unpredictable
from covey._core.saving import UPGRADES, State
from covey._dendrogram.prediction import LinkagePredictor, Observations
from covey._inputs.points import Layout, Points
from covey._metrics.metric import Metric
from covey._spaces.dense.measure import DenseMeasure
from covey._spaces.function.space import FunctionMeasure
from covey._spaces.kinds import measure_for


class _Dropped:
    """What is now read from the table of metrics."""

    def __new__(cls, *values: Any) -> "_Dropped":
        return super().__new__(cls)


def _become(shell: Any, new: Any) -> None:
    shell.__class__, shell.__dict__ = type(new), vars(new)


class _Measure(DenseMeasure):
    def __setstate__(self, state: State) -> None:
        kind = DenseMeasure if state["function"] is None else FunctionMeasure
        _become(self, kind(*(state[field.name] for field in fields(kind))))


class _Observations(Observations):
    def __setstate__(self, state: State) -> None:
        measure = state.get("measure") or measure_for(state["metric"], state["points"])
        _become(self, Observations(state["points"], measure))


_MOVED: dict[str, dict[str, type]] = {
    "_core.clustering": {"Clustering": Clustering, "Unpredictable": Unpredictable},
    "_core.points": {"Layout": Layout, "Points": Points},
    "_dendrogram.observations": {
        "LinkagePredictor": LinkagePredictor,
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


UPGRADES[0] = _from_version_0
for _path, _classes in _MOVED.items():
    _module = sys.modules[f"covey.{_path}"] = ModuleType(f"covey.{_path}")
    vars(_module).update(_classes)
