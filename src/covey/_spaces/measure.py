"""Measure: a metric fitted to a table's columns, which makes a space of any such table."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from covey._core.arrays import Table
from covey._core.team import Team
from covey._inputs.points import Layout, Points, as_points
from covey._metrics.metric import Metric
from covey._spaces.space import Space


@dataclass
class Measure(ABC):
    """Its fields are plain, so that a result can keep it for `predict` and still pickle."""

    metric: Metric
    layout: Layout

    @abstractmethod
    def space(self, points: Points, team: Team, queries: Points | None = None) -> Space:
        """The points, ready to be measured among themselves or from `queries`."""

    @property
    def is_euclidean(self) -> bool:
        """In the coordinates of its spaces."""
        return False

    @property
    def is_square(self) -> bool:
        """Its distance is the square of a Euclidean one."""
        return False

    def require_euclidean(self, method: str) -> None:
        if not self.is_euclidean:
            raise ValueError(
                f"{method} linkage needs a metric that is Euclidean after a transform (euclidean, "
                f"seuclidean, mahalanobis or chord), not {self.metric.name!r}; use one of those, "
                "or average linkage"
            )

    def admit(self, X: Table, name: str = "X_new", allow_empty: bool = True) -> Points:
        """Check more points, and put their columns in the fitted order."""
        gaps = self.metric.allows_gaps
        return self.layout.align(as_points(X, name, allow_gaps=gaps, allow_empty=allow_empty))
