"""Dataset: a set of points with its metric. Nothing above this layer knows how they are stored."""

import copy
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from covey._data.centres import CentreTable, DenseCentres
from covey._distance.grouping import Grouping
from covey._distance.metrics.formula import Formula
from covey._distance.metrics.sparse_coordinates import SparseCoordinates
from covey._distance.metrics.table import SQUARED, SQUARES
from covey._distance.pairwise import PairwiseDistances, RootDistances, SubsetDistances, ZeroDiagonal
from covey._utils.arrays import Floats, Indices, group_totals, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, Vectors, as_vectors

# A float64 copy of up to 16 MB, or of narrow rows, is no matter.
_COPIED_CELLS, _MIN_BULKY_DIMS = 1 << 21, 16


def is_bulky(shape: tuple[int, ...]) -> bool:
    """Whether a float64 copy of such a table is worth avoiding."""
    return shape[0] * shape[1] > _COPIED_CELLS and shape[1] >= _MIN_BULKY_DIMS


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


class GroupMeans(NamedTuple):
    """The weights of some groups, and the dataset of their means."""

    sizes: Floats
    dataset: "Dataset"


class SpreadCentres(NamedTuple):
    """The pairs from some points to their groups' centres."""

    pairs: PairwiseDistances
    # By point, the distance to its own centre; and by group, the mean of those.
    own: Floats
    spreads: Floats


class Dataset(ABC):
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
    def has_queries(self) -> bool:
        return False

    @property
    def is_symmetric(self) -> bool:
        """Whether each pair need be read only once."""
        return not self.has_queries

    @property
    def centre_table(self) -> CentreTable | None:
        """If its points are the centres of clusters."""
        return None

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """That of its pairs."""

    @abstractmethod
    def pairs(self) -> PairwiseDistances: ...

    @abstractmethod
    def take(self, rows: Indices) -> "Dataset":
        """These of its points, with the same queries."""

    def reads(self, array: NDArray[Any]) -> bool:
        """Whether writing to the array could change its distances."""
        return True

    def among(self, rows: Indices) -> "Dataset":
        """As `take`, but an error names a row by its place among all of them."""
        if self.refuses_pairs:
            return PairwiseDataset(self.pairs(), self.is_symmetric, self.has_queries).take(rows)
        return self.take(rows)

    def against(self, chosen: Indices) -> "Dataset":
        """The chosen points, with all the points as queries."""
        pairs = SubsetDistances(self.pairs(), index_range(self.shape[0]), chosen)
        return PairwiseDataset(pairs, is_symmetric=False, has_queries=True)

    def queried_by(self, others: "Dataset") -> "Dataset | None":
        """With the points of another as its queries, if the two were prepared alike."""
        return None

    def first_copies(self) -> Indices | None:
        """For each point, the first that is sure to have all the same distances."""
        return None

    def coordinates(self) -> Coordinates | None:
        return None

    def sparse_coordinates(self) -> SparseCoordinates | None:
        return None

    def centres(self, labels: Indices, count: int, weights: Floats) -> GroupMeans | None:
        """If it has either kind of coordinates. The queries stay, and each point needs a group."""
        return None

    @property
    def has_spreads(self) -> bool:
        """Whether the mean distance to a group is that to its centre, plus the group's spread."""
        return False

    def spread_centres(
        self, labels: Indices, count: int, weights: Floats, pool: ThreadPool
    ) -> SpreadCentres:
        """If it has those. Each point needs a group."""
        raise NotImplementedError

    def as_centres(
        self, lightness: Floats | None, spread: Floats | None, may_shift: bool = True
    ) -> "CentreDataset":
        """Its coordinates, of either kind, as the centres of clusters that may merge."""
        raise NotImplementedError

    def products(self) -> PairwiseDistances:
        """The dot products of its coordinates, if it has either kind."""
        raise NotImplementedError

    def greatest(self) -> float:
        """A distance that no pair exceeds, if most may be exactly that far apart; or inf."""
        return math.inf

    def remembering(self, budget: Budget) -> "Dataset":
        """For work that reads a pair more than once. If it `is_costly`, one that keeps them."""
        return self

    def squares(self) -> PairwiseDistances | None:
        """The squares of its distances, if those are plain roots of these, which round less."""
        return None

    def as_euclidean(self) -> "Dataset":
        """For a method that needs it to be: itself, or that of its roots, if those are."""
        return self


class PairwiseDataset(Dataset):
    """Points that are known only by their pairs."""

    def __init__(
        self, pairs: PairwiseDistances, is_symmetric: bool = True, has_queries: bool = False
    ) -> None:
        self._pairs, self._is_symmetric, self._has_queries = pairs, is_symmetric, has_queries

    @property
    def shape(self) -> tuple[int, int]:
        return self._pairs.n_rows, self._pairs.n_columns

    @property
    def has_queries(self) -> bool:
        return self._has_queries

    @property
    def is_symmetric(self) -> bool:
        return self._is_symmetric

    def pairs(self) -> PairwiseDistances:
        return self._pairs

    def with_pairs(self, pairs: PairwiseDistances) -> Self:
        twin = copy.copy(self)
        twin._pairs = pairs
        return twin

    def take(self, rows: Indices) -> Self:
        queries = index_range(self.shape[0]) if self.has_queries else rows
        return self.with_pairs(SubsetDistances(self._pairs, queries, rows))


class CentreDataset(PairwiseDataset):
    """The centres of clusters. A distance is the cost of merging two, as centres.pyx gives it."""

    def __init__(self, table: CentreTable, means: Coordinates | SparseCoordinates) -> None:
        super().__init__(table, means.queries is None, means.queries is not None)
        # The formula of the points from which they were made.
        self._table, self.formula = table, means.formula
        self._means = means._replace(formula=SQUARES)

    @property
    def centre_table(self) -> CentreTable:
        return self._table

    def among(self, rows: Indices) -> "CentreDataset":
        """Of dense centres. They go on reading their means from these, as those move."""
        table, means = self._table, coordinates_of(self)
        points, origin = as_vectors(means.points).take(rows), np.zeros(means.points.shape[1])
        lightness = table.lightness[rows] if table.has_lightness else None
        spread = table.spread[rows] if table.has_spread else None
        part = DenseCentres(points, None, origin, lightness, spread)
        return CentreDataset(part, Coordinates(part.means, None, self.formula))

    def coordinates(self) -> Coordinates | None:
        return self._means if isinstance(self._means, Coordinates) else None

    def sparse_coordinates(self) -> SparseCoordinates | None:
        """As they were before any merge."""
        return self._means if isinstance(self._means, SparseCoordinates) else None


@dataclass
class RowDataset(Dataset, Generic[Stored]):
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

    @property
    def has_queries(self) -> bool:
        return self.queries is not None

    def reads(self, array: NDArray[Any]) -> bool:
        tables = (r.table if isinstance(r, Vectors) else r for r in (self.points, self._sources))
        return any(isinstance(t, np.ndarray) and np.may_share_memory(array, t) for t in tables)


@dataclass
class FormulaDataset(RowDataset[Stored]):
    """Rows that a formula measures."""

    formula: Formula

    @abstractmethod
    def _pairs(self) -> PairwiseDistances: ...

    def pairs(self) -> PairwiseDistances:
        is_plain = self.formula.term.is_reflexive or self.queries is not None
        return self._pairs() if is_plain else ZeroDiagonal(self._pairs())

    def against(self, chosen: Indices) -> Dataset:
        return replace(self.take(chosen), queries=self.points)

    def queried_by(self, others: Dataset) -> Dataset | None:
        if not isinstance(others, FormulaDataset) or type(others) is not type(self):
            return None
        is_alike = self.formula._replace(caps=None) == others.formula._replace(caps=None)
        return replace(self, queries=others.points) if is_alike and not self.refuses_pairs else None

    def as_euclidean(self) -> Dataset:
        if not self.formula.term.has_euclidean_roots:
            return self
        return PairwiseDataset(RootDistances(self.pairs(), 1), self.is_symmetric, self.has_queries)

    def _first_copies(self) -> Indices | None:
        return None

    def first_copies(self) -> Indices | None:
        return self._first_copies() if self.formula.term.is_reflexive else None

    def spread_centres(
        self, labels: Indices, count: int, weights: Floats, pool: ThreadPool
    ) -> SpreadCentres:
        centres = replace(self, queries=self.points).centres(labels, count, weights)
        assert centres is not None
        pairs, shares = centres.dataset.pairs(), Grouping.of(labels, count, weights).shares
        own = pairs.at(index_range(len(labels)), labels, pool)
        spreads = group_totals(labels, shares * own, count)
        return SpreadCentres(pairs, own, spreads)


def coordinates_of(dataset: Dataset) -> Coordinates:
    """Of one that is known to have them."""
    coordinates = dataset.coordinates()
    assert coordinates is not None
    return coordinates
