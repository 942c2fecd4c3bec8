"""Costs: what a merge loop compares in place of heights, kept within float64."""

import math
from dataclasses import dataclass

import numpy as np

from covey._hierarchy.merges import Merges
from covey._hierarchy.merging import Merger


def safe_scale(squared: bool, magnitude: float) -> float:
    """A power of two that keeps the updates of distances of this order within float64."""
    if squared and not 2.0**-100 <= magnitude < 2.0**349:
        return 2.0 ** min(350 - math.frexp(magnitude)[1], 1000)
    if 0 < magnitude <= 2.0**-800:
        return 2.0**200
    return 2.0**-200 if magnitude >= 2.0**800 else 1.0


@dataclass(slots=True)
class Costs:
    """Engines compare costs: cost = (scale * height), squared if `squared`."""

    squared: bool = False
    scale: float = 1.0
    # Centroid and custom updates can go below 0, where no height may be.
    least: float = 0.0

    @classmethod
    def within_range(cls, squared: bool, magnitude: float) -> "Costs":
        return cls(squared, safe_scale(squared, magnitude))

    def limit(self, height: float) -> float:
        """A little above the height's cost; the exact cut is made on the heights."""
        cost = height * self.scale * (1 + 1e-9)
        return cost * cost if self.squared else cost

    def limit_under(self, greatest: float, height: float) -> float:
        """The height's limit, but below the cost of the greatest distance by a mean's rounding.

        Most pairs may be that far apart, and merging them one by one would search through all
        those ties each time. `Merges.completed_at` joins what is left.
        """
        return min(self.limit(height), greatest * self.scale * (1 - 1e-14))

    def merges(self, merger: Merger) -> Merges:
        kept, absorbed, costs = merger.merges()
        costs = np.maximum(costs, self.least)
        with np.errstate(over="ignore"):  # a height beyond float64 is inf, as a distance is
            return Merges(kept, absorbed, (np.sqrt(costs) if self.squared else costs) / self.scale)
