"""Scanner: all the work of a search in cells that reads the rows. Dask's workers can do it too."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from covey._data.centres import CentreTable
from covey._data.dataset import Dataset, coordinates_of
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges
from covey._neighbors.cells.cells import Cells, Numbers, Tags
from covey._neighbors.cells.joins import (
    ByteRows,
    KeyedLists,
    ListedSearch,
    Nearest,
    Within,
    nearest_among,
)
from covey._neighbors.quantized.index import pairs_in_place
from covey._neighbors.quantized.quantizer import Quantizer, plain_quantizer
from covey._utils.arrays import Indices, Lists
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


class Rounding(NamedTuple):
    """How the points become bytes."""

    quantizer: Quantizer
    # Of the points for which that was made. Others may have been scaled by another power of two.
    formula: Formula
    # The unit of lightness.
    lightness: float

    @classmethod
    def of(cls, dataset: Dataset) -> "Rounding":
        (points, _, formula), centres = coordinates_of(dataset), dataset.centre_table
        lightness = 1.0 if centres is None else 2 * float(np.median(centres.lightness))
        return cls(plain_quantizer(points, formula.term.is_folded), formula, lightness)

    def bytes_of(self, dataset: Dataset, pool: ThreadPool) -> ByteRows:
        (points, _, formula), centres = coordinates_of(dataset), dataset.centre_table
        own, scale = self.quantizer, self.formula.factor / formula.factor
        quantizer = replace(own, origin=own.origin * scale, unit=own.unit / scale)
        weights = () if centres is None else (centres.lightness / self.lightness, centres.spread)
        return ByteRows(points, quantizer, pool, *weights)


class Meetings(NamedTuple):
    """The arguments of `Join.scan`, and which of those pairs count."""

    visitors: Numbers
    members: Numbers
    groups: Indices
    # By row. No pair with equal ones counts.
    tags: Numbers | None = None
    is_proved: bool = False
    # No row has met another yet, or is in two groups.
    is_first: bool = False

    @property
    def both_tags(self) -> Tags:
        return None if self.tags is None else (self.tags, self.tags)


@dataclass
class Scanner:
    dataset: Dataset
    pool: ThreadPool
    rounding: Rounding

    # How many times the usual rows it is to be given at once.
    breadth: ClassVar[int] = 1

    @property
    def holds_rows(self) -> bool:
        return True

    @cached_property
    def _table(self) -> ByteRows:
        return self.rounding.bytes_of(self.dataset, self.pool)

    def free(self) -> None:
        """The bytes, until they are needed again."""
        vars(self).pop("_table", None)

    def route(self, cells: Cells, rows: Numbers, count: int, tags: Tags = None) -> Numbers:
        return cells.nearest(self._table, rows, count, tags).points

    def offer(self, lists: KeyedLists, meetings: Meetings, owners: Numbers | None = None) -> None:
        """To the lists of both ends of each pair, or only to those of the visitors, if `owners`
        says whose they are."""
        table = self._table
        join = Nearest(table, table, lists, owners, meetings.both_tags, *meetings[-2:])
        join.scan(*meetings[:3], is_stage=True)

    def within(self, radius: float, meetings: Meetings, budget: Budget) -> Graph:
        """From the visitors."""
        factor, edges = coordinates_of(self.dataset).formula.factor, Edges(self.pool.size, budget)
        formula = self.rounding.formula._replace(factor=factor)
        given = pairs_in_place(self.dataset), formula, radius, edges
        Within(self._table, *given, meetings.both_tags, meetings.is_proved).scan(
            *meetings[:3], is_stage=True
        )
        return edges.graph(*self.dataset.shape)

    def listed(self, lists: KeyedLists, centres: CentreTable, slots: Indices) -> ListedSearch:
        return ListedSearch(self._table, lists, centres, slots, self.rounding.lightness)

    def measure(self, rows: Numbers, candidates: Numbers, k: int) -> Lists:
        return nearest_among(pairs_in_place(self.dataset), rows, candidates, k, self.pool)
