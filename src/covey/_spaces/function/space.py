"""The space and the measure of a user's function, of which nothing is assumed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from covey._core.arrays import Floats
from covey._core.saving import saved_as
from covey._core.team import Team
from covey._core.vectors import widened
from covey._inputs.points import Points
from covey._metrics.table import as_binary, takes_booleans
from covey._pairs.pairs import Pairs
from covey._spaces.function.calls import FunctionPairs
from covey._spaces.measure import Measure
from covey._spaces.space import RowSpace, Space


@dataclass
class FunctionSpace(RowSpace):
    function: Callable[..., float]

    is_costly = True

    def pairs(self) -> Pairs:
        others = None if self.queries is None else widened(self.points)
        return FunctionPairs(self.function, widened(self._sources), others)


@saved_as("function_measure")
@dataclass
class FunctionMeasure(Measure):
    def _rows(self, points: Points) -> Floats:
        return as_binary(points.floats) if takes_booleans(self.metric.name) else points.floats

    def space(self, points: Points, team: Team, queries: Points | None = None) -> Space:
        assert callable(self.metric.name)
        params = {key: value for key, value in self.metric.params.items() if key != "missing"}
        sources = None if queries is None else self._rows(queries)
        return FunctionSpace(self._rows(points), sources, partial(self.metric.name, **params))
