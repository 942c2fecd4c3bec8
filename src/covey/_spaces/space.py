"""Space: a set of points with its metric. Nothing above this layer knows how they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Indices
from covey._core.memory import Budget
from covey._core.team import Team
from covey._core.vectors import Rows, Vectors
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARED
from covey._neighbors.finder import Finder
from covey._neighbors.scan import ScanFinder
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs

# From a ceiling to the greatest distance between each two groups, or inf where that is above it.
Farthest: TypeAlias = Callable[[float], Pairs]


class Coordinates(NamedTuple):
    """Vectors that may be averaged, with the formula that measures them."""

    points: Rows
    queries: Rows | None
    formula: Formula

    @property
    def sums_squares(self) -> bool:
        return self.formula.term is SQUARED


class Space(ABC):
    """Distances run from its queries to its points, or among the points if it has no queries.

    A kind of point defines the abstract methods, and overrides the others where it can do better.
    """

    # Its distances are a matrix that exists already.
    is_stored: ClassVar[bool] = False
    # A distance costs so much that none should be measured twice.
    is_costly: ClassVar[bool] = False

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """That of its pairs."""

    @abstractmethod
    def pairs(self) -> Pairs: ...

    @abstractmethod
    def take(self, rows: Indices) -> "Space":
        """These of its points, with the same queries."""

    @abstractmethod
    def finder(self, team: Team, budget: Budget | None = None) -> Finder:
        """The budget is for an index that the search could do without."""

    @abstractmethod
    def reads(self, array: NDArray[Any]) -> bool:
        """Whether writing to the array could change its distances."""

    def first_copies(self) -> Indices | None:
        """For each point, the first that is sure to have all the same distances."""
        return None

    def coordinates(self) -> Coordinates | None:
        return None

    def squares(self) -> Pairs | None:
        """The squares of its distances, if those are plain roots of these, which round less."""
        return None

    def has_farthest(self, team: Team, budget: Budget) -> bool:
        """Whether it can find two groups' farthest pair without measuring all their pairs."""
        return False

    def farthest(self, grouping: Grouping, team: Team) -> Farthest:
        """If it has that, for points that are sorted by group."""
        raise NotImplementedError


@dataclass
class RowSpace(Space):
    """Points that are the rows of an array."""

    points: Rows
    queries: Rows | None

    @property
    def _sources(self) -> Rows:
        return self.points if self.queries is None else self.queries

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._sources), len(self.points)

    def take(self, rows: Indices) -> Self:
        return replace(self, points=self.points.take(rows, axis=0))

    def scan(self, team: Team) -> Finder:
        among_themselves = self.queries is None
        return ScanFinder(self.pairs(), team, among_themselves, among_themselves)

    def finder(self, team: Team, budget: Budget | None = None) -> Finder:
        return self.scan(team)

    def reads(self, array: NDArray[Any]) -> bool:
        tables = (r.table if isinstance(r, Vectors) else r for r in (self.points, self._sources))
        return any(np.may_share_memory(array, table) for table in tables)
