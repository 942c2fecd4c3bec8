"""Space: a set of points with its metric. Nothing above this layer knows how they are stored."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats, Indices, index_range
from covey._core.memory import Budget
from covey._core.team import Team
from covey._core.vectors import Rows, Vectors
from covey._metrics.formula import Formula
from covey._metrics.sparse_coordinates import SparseCoordinates
from covey._metrics.table import SQUARED
from covey._neighbors.finder import Finder
from covey._neighbors.scan import ScanFinder, among_columns
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs
from covey._pairs.views import SubsetPairs, ZeroDiagonal


class _Table(Protocol):
    def __len__(self) -> int: ...
    def take(self, rows: Indices, /, axis: int) -> Any: ...


Stored = TypeVar("Stored", bound=_Table)


class Coordinates(NamedTuple):
    """Vectors that may be averaged, with the formula that measures them."""

    points: Rows
    queries: Rows | None
    formula: Formula

    @property
    def sums_squares(self) -> bool:
        return self.formula.term is SQUARED


class Centres(NamedTuple):
    """The weights of some groups, and the space of their means."""

    sizes: Floats
    space: "Space"


class SpreadCentres(NamedTuple):
    """The pairs from some points to their groups' centres."""

    pairs: Pairs
    # By point, the distance to its own centre; and by group, the mean of those.
    own: Floats
    spreads: Floats


class Space(ABC):
    """Distances run from its queries to its points, or among the points if it has no queries.

    A kind of point defines the abstract methods, and overrides the others where it can do better.
    """

    # Its distances are a matrix that exists already.
    is_stored: ClassVar[bool] = False
    # A distance costs so much that none should be measured twice.
    is_costly: ClassVar[bool] = False
    # Some pairs may turn out to have no distance, which is an error that names their rows.
    refuses_pairs: ClassVar[bool] = False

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

    def pairs_among(self, rows: Indices) -> Pairs:
        """Those of these points. An error names a row by its place among all of them."""
        if self.refuses_pairs:
            return SubsetPairs(self.pairs(), rows, rows)
        return self.take(rows).pairs()

    def finder_among(self, rows: Indices, team: Team, budget: Budget) -> Finder:
        """Likewise."""
        if self.refuses_pairs:
            return ScanFinder(self.pairs_among(rows), team, skip_diagonal=True, symmetric=True)
        return self.take(rows).finder(team, budget)

    def finder_of(self, chosen: Indices, team: Team, budget: Budget) -> Finder:
        """Searches the chosen points, by their place in that list, for every point."""
        return among_columns(self.pairs(), index_range(self.shape[0]), chosen, team)

    def first_copies(self) -> Indices | None:
        """For each point, the first that is sure to have all the same distances."""
        return None

    def coordinates(self) -> Coordinates | None:
        return None

    def sparse_coordinates(self) -> SparseCoordinates | None:
        return None

    def centres(self, labels: Indices, count: int, weights: Floats) -> Centres | None:
        """If it has either kind of coordinates. The queries stay, and each point needs a group."""
        return None

    @property
    def has_spreads(self) -> bool:
        """Whether the mean distance to a group is that to its centre, plus the group's spread."""
        return False

    def spread_centres(
        self, labels: Indices, count: int, weights: Floats, team: Team
    ) -> SpreadCentres:
        """If it has those. Each point needs a group."""
        raise NotImplementedError

    def nearest_by_ward(self, sizes: Floats, team: Team) -> Indices:
        """For each query, the centre of that size whose sum of squares it would raise least."""
        raise NotImplementedError

    def products(self) -> Pairs:
        """The dot products of its coordinates, if it has either kind."""
        raise NotImplementedError

    def greatest(self) -> float:
        """A distance that no pair exceeds, if most may be exactly that far apart; or inf."""
        return math.inf

    def remembering(self, budget: Budget) -> "Space":
        """For work that reads a pair more than once. If it `is_costly`, one that keeps them."""
        return self

    def squares(self) -> Pairs | None:
        """The squares of its distances, if those are plain roots of these, which round less."""
        return None


@dataclass
class RowSpace(Space, Generic[Stored]):
    """Points that are the rows of a table."""

    points: Stored
    queries: Stored | None

    @property
    def _sources(self) -> Stored:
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
        return any(isinstance(t, np.ndarray) and np.may_share_memory(array, t) for t in tables)


@dataclass
class FormulaSpace(RowSpace[Stored]):
    """Rows that a formula measures."""

    formula: Formula

    @abstractmethod
    def _pairs(self) -> Pairs: ...

    def pairs(self) -> Pairs:
        is_plain = self.formula.term.is_reflexive or self.queries is not None
        return self._pairs() if is_plain else ZeroDiagonal(self._pairs())

    def finder_of(self, chosen: Indices, team: Team, budget: Budget) -> Finder:
        return replace(self.take(chosen), queries=self.points).finder(team, budget)

    def _first_copies(self) -> Indices | None:
        return None

    def first_copies(self) -> Indices | None:
        return self._first_copies() if self.formula.term.is_reflexive else None

    def spread_centres(
        self, labels: Indices, count: int, weights: Floats, team: Team
    ) -> SpreadCentres:
        centres = replace(self, queries=self.points).centres(labels, count, weights)
        assert centres is not None
        pairs, shares = centres.space.pairs(), Grouping.of(labels, count, weights).shares
        own = pairs.at(index_range(len(labels)), labels, team)
        spreads = np.bincount(labels, shares * own, count).astype(np.float64)
        return SpreadCentres(pairs, own, spreads)
