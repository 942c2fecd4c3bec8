"""The options of a tree. nodes.pxd is the kernels' side of this."""

import math
from dataclasses import dataclass

from covey._clusters.reading import PLAIN_METRICS, Reading
from covey._distance.metrics.metric import Metric
from covey._inputs.layout import Layout
from covey._utils.arguments import as_choice, as_count, as_real

DISTANCES = ("D0", "D1", "D2", "D3", "D4")
MAX_SLOTS = 4096


@dataclass(frozen=True)
class Settings:
    """Limits that are not set are inf; an `outlier_fraction` that is not set is 0."""

    max_entries: float
    max_memory: float
    branching: int
    leaf_capacity: int
    max_entry_weight: float
    distance: str
    absorb: str
    outlier_fraction: float
    metric: str

    def reading(self, layout: Layout | None) -> Reading:
        """A tree's weights are counts."""
        return Reading(layout, self.metric, least_weight=1)

    @classmethod
    def checked(
        cls,
        max_entries: int | None,
        max_memory: float | None,
        branching: int,
        leaf_capacity: int,
        max_entry_weight: float | None,
        distance: str,
        absorb: str,
        outlier_fraction: float | None,
        metric: str | Metric,
    ) -> "Settings":
        def limit(value: float | None, name: str) -> float:
            return math.inf if value is None else as_real(value, name, least=1, infinite=True)

        name = metric.name if isinstance(metric, Metric) and not metric.params else metric
        return cls(
            math.inf if max_entries is None else as_count(max_entries, "max_entries"),
            limit(max_memory, "max_memory"),
            as_count(branching, "branching", least=2, most=MAX_SLOTS),
            as_count(leaf_capacity, "leaf_capacity", least=2, most=MAX_SLOTS),
            limit(max_entry_weight, "max_entry_weight"),
            as_choice(distance, "distance", DISTANCES),
            as_choice(absorb, "absorb", ("radius", "diameter")),
            as_real(outlier_fraction or 0, "outlier_fraction", least=0, most=1),
            as_choice(name, "metric", PLAIN_METRICS),
        )
