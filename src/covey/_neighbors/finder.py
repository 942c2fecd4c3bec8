"""Finder: the one interface to an exact search."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from covey._core.arrays import Floats, Indices, Mask
from covey._core.graph import Graph
from covey._core.memory import Budget


class Portion(NamedTuple):
    """What a search of more points wants from one block of them, or from two."""

    k: int
    # The points that want neighbours, ascending, and the distance up to which each does.
    rows: Indices
    ceilings: Floats
    # By point. Only those of different labels are neighbours.
    labels: Indices | None = None
    # By point, whether it is in the second of two blocks. Pairs within a block are then known.
    beyond: Mask | None = None


class Components(ABC):
    """A division of the points that only ever gets coarser, as in Boruvka's algorithm."""

    # At first each point is a component, and these are their rows.
    order: Indices

    @abstractmethod
    def nearest(self) -> tuple[Indices, Floats]:
        """For each component, the nearest other (-1 if none is found) and their least distance.

        One component may be passed over, as each of its edges is some other's too.
        """

    @abstractmethod
    def join(self, successor: Indices) -> None:
        """Give each component its new number, which it shares with those that it joins."""

    @abstractmethod
    def measures_over(self, share: float) -> bool:
        """Whether the next `nearest` is likely to measure more than this share of all pairs."""


class Finder(ABC):
    """Searches a space's points for each of its queries, or for each point among the others.

    All forms give the same answer: of equal distances the lower row is nearer, and an infinite
    distance makes no neighbour.
    """

    @abstractmethod
    def nearest(self, k: int) -> tuple[Indices, Floats]:
        """The k nearest and their distances, nearest first; (-1, inf) fills a lack."""

    @abstractmethod
    def nearest_to(self, rows: Indices, k: int) -> tuple[Indices, Floats]:
        """As `nearest` among the points alone, for these distinct rows and a k of any size.

        It is for calling again and again, so any index is kept.
        """

    @abstractmethod
    def nearest_for(self, portion: Portion) -> tuple[Indices, Floats]:
        """Among the points alone: lists with all of each row's k nearest that the portion wants.

        They may hold any other neighbours too, with their true distances.
        """

    @abstractmethod
    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        """Those at a distance of at most `radius`.

        Among the points alone, `once` says that a pair is needed only from its lower row.
        """

    @abstractmethod
    def components(self, radius: float) -> Components:
        """Among the points alone. What lies beyond `radius` need not be found."""

    @abstractmethod
    def share_measured(self, k: int) -> float:
        """About what share of the pairs a search for the k nearest among the points measures."""
