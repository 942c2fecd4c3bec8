"""A Dask array or frame as parts of whole rows, which stay where the scheduler keeps them."""

import math
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.sizeof import sizeof

from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import fit_metric, kind_for, refuse_lookalikes
from covey._distance.metrics.metric import Metric
from covey._inputs.frames import is_lazy_frame
from covey._inputs.labelled import Labelled, Points, labelled
from covey._inputs.names import as_names, name_order
from covey._inputs.points import PointSet, joined, require_table
from covey._proximity.graph import FOR_MATRIX
from covey._utils.arguments import located
from covey._utils.arrays import Indices, Names, Table, index_range
from covey._utils.compact import BitRows, SparseRows
from covey._utils.memory import Budget
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool

# A block has about this many cells, within these limits on its rows. Each task prepares its two
# blocks afresh, which for 32,768 embeddings adds a fifth to their search.
_BLOCK_CELLS, _MIN_ROWS, _MAX_ROWS = 1 << 24, 1 << 15, 1 << 18
_COARSE_GROWTH = 16
# With fewer, two workers would wait for each other.
_MIN_BLOCKS = 4
# Rows that show the columns, and whether those look like packed bits or ids.
_HEAD_ROWS = 1000
# The results that one task reduces.
FAN_IN = 8


@dataclass
class SentMetric(Saved):
    """A measure, in the form in which it pickles."""

    measure: FittedMetric


def size_of_fields(item: Any) -> int:
    """Dask places tasks, and spills their results, by size."""
    return sum(map(sizeof, vars(item).values()))


for _kind in (PointSet, SparseRows, BitRows):
    sizeof.register(_kind, size_of_fields)


def as_it_is(value: Any) -> Any:
    """An argument of tasks, which Dask sends once and does not look into."""
    return dask.delayed(value, traverse=False)


def started(tasks: list[Any]) -> list[Any]:
    """Dask runs these and keeps their results, and runs them again if it loses those."""
    # The centres of a linkage can only come from here, so a large graph is no mistake.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return list(dask.persist(*tasks))


def in_partition(number: int) -> AbstractContextManager[None]:
    return located(f"in partition {number}")


def with_whole_rows(X: Any, function: str) -> Any:
    X = X.table if isinstance(X, Points) else X
    if isinstance(X, da.Array):
        if X.ndim != 2:
            raise ValueError(f"X must be 2-D, with a row for each point, not of shape {X.shape}")
        return X.rechunk({1: -1}) if X.numblocks[1] > 1 else X
    if not is_lazy_frame(X):
        raise TypeError(
            f"X must be a Dask array or frame; covey.{function} takes data that is in memory"
        )
    return X


@dataclass(frozen=True)
class _Reading:
    metric: Metric
    # Those that Dask has for the whole frame.
    columns: Names | None
    is_declared: bool

    def labelled(self, table: Table) -> Labelled:
        given = replace(labelled(table), is_declared=self.is_declared)
        order = name_order(self.columns, given.columns, "X", "columns", "all")
        return given if order is None else given.with_columns(order)


def _kind_of(table: Table, reading: _Reading) -> type[FittedMetric]:
    return kind_for(reading.metric, table) if table.shape[0] else kind_for(reading.metric)


def _read(
    number: int, table: Table, reading: _Reading, kinds: list[type[FittedMetric]]
) -> PointSet | None:
    if not table.shape[0]:
        return None
    with in_partition(number):
        return kinds[0].read(reading.labelled(table), reading.metric)


def _summary(points: PointSet | None) -> tuple[int, int, bool]:
    return (0, 0, False) if points is None else (len(points), points.layout.count, points.has_gaps)


def _check(points: PointSet, start: int, measuring: SentMetric) -> None:
    with located(f"among the rows from {start} on"), ThreadPool(1) as pool:
        measuring.measure.dataset(points, pool)


def _assembled(order: Indices | None, has_gaps: bool, *pieces: PointSet) -> PointSet:
    points = joined(pieces)
    # A table with a gap anywhere is measured in another way, which rounds differently.
    return replace(points if order is None else points.take(order), has_gaps=has_gaps)


@dataclass(frozen=True)
class Rows:
    """Checked points in parts, each of which is the result of a task."""

    parts: list[Any]
    # Of each part, and then their end.
    starts: Indices
    n_columns: int
    has_gaps: bool
    growth: int = 1

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def block_size(self) -> int:
        most = min(max(_BLOCK_CELLS // self.n_columns, _MIN_ROWS), _MAX_ROWS)
        return min(self.growth * most, math.ceil(len(self) / _MIN_BLOCKS))

    def count_blocks(self, n_rows: float) -> int:
        """Rows that need more than one make enough to keep two workers busy."""
        count = math.ceil(n_rows / self.block_size)
        return max(count, _MIN_BLOCKS) if count > 1 else 1

    def in_blocks(self, items: Indices) -> list[Indices]:
        return [part for part in np.array_split(items, self.count_blocks(len(items))) if len(part)]

    def take(self, rows: Indices) -> Any:
        """The task that gives these distinct points. It reads one part at a time."""
        order = np.argsort(rows)
        rising, pieces = rows[order], []
        for number, (first, end) in enumerate(pairwise(rising.searchsorted(self.starts))):
            part, own = self.parts[number], rising[first:end] - self.starts[number]
            if len(own) == self.starts[number + 1] - self.starts[number]:
                pieces.append(part)
            elif len(own):
                is_run = own[-1] - own[0] < len(own)
                chosen = slice(int(own[0]), int(own[-1]) + 1) if is_run else own
                pieces.append(dask.delayed(PointSet.piece)(part, chosen))
        back = None if np.array_equal(rows, rising) else np.argsort(order)
        return dask.delayed(_assembled)(back, self.has_gaps, *pieces)

    def evened(self) -> "Rows":
        """With a block in each part."""
        blocks = self.in_blocks(index_range(len(self)))
        starts = np.cumsum([0, *map(len, blocks)])
        return replace(self, parts=started([self.take(rows) for rows in blocks]), starts=starts)

    @cached_property
    def coarse(self) -> "Rows":
        """For tasks that each take rows from every part."""
        rows = replace(self, growth=_COARSE_GROWTH)
        return self if rows.block_size == self.block_size else rows.evened()

    @contextmanager
    def blamed(self, measuring: SentMetric) -> Iterator[None]:
        """A task that cannot measure a row knows only its place in some blocks. This finds it."""
        try:
            yield
        except ValueError:
            check = partial(dask.delayed(_check), measuring=as_it_is(measuring))
            dask.compute(*map(check, self.parts, self.starts.tolist()))
            raise


class Partitions:
    """The user's own, which are computed once."""

    def __init__(self, X: Any, metric: Metric, function: str) -> None:
        self.X, self.metric = with_whole_rows(X, function), metric
        columns = (
            as_names(self.X.columns)
            if hasattr(type(self.X), "columns") and self.X.ndim == 2
            else None
        )
        self.reading = _Reading(metric, columns, isinstance(X, Points))
        self.tables = started(list(np.ravel(np.array(self.X.to_delayed(), object))))

    def gathered(self) -> Labelled:
        """As ``X.compute()`` gives it, though no worker holds it whole."""
        tables, (join, arguments) = dask.compute(*self.tables), self.X.__dask_postcompute__()
        parts = [[t] for t in tables] if isinstance(self.X, da.Array) else tables
        return self.reading.labelled(join(parts, *arguments))

    @cached_property
    def kind(self) -> type[FittedMetric]:
        """What any one partition needs, such as for its text, they all get."""
        usual, reading = kind_for(self.metric), as_it_is(self.reading)
        if kind_for(self.metric, ["text"]) is usual:
            return usual
        kinds = dask.compute(*(dask.delayed(_kind_of)(table, reading) for table in self.tables))
        return next((kind for kind in kinds if kind is not usual), usual)

    def in_blocks(self) -> Rows:
        given = as_it_is(self.reading), as_it_is([self.kind])
        parts = started([dask.delayed(_read)(i, t, *given) for i, t in enumerate(self.tables)])
        lengths, widths, gaps = np.transpose(dask.compute(*map(dask.delayed(_summary), parts)))
        n_columns = int(widths.max())
        require_table((int(lengths.sum()), n_columns), "X", allow_empty=False)
        numbers = np.flatnonzero(lengths).tolist()
        starts = np.cumsum([0, *lengths[numbers]])
        return Rows([parts[i] for i in numbers], starts, n_columns, bool(gaps.any())).evened()

    def fitted(self, rows: Rows, budget: Budget) -> SentMetric:
        """The measure of the whole, from as few of its rows as that needs."""
        is_square = len(rows) == rows.n_columns and not self.reading.is_declared
        kind, metric = self.kind, self.metric
        if is_square or kind.is_fitted_to_values(metric):
            return SentMetric(
                fit_metric(self.gathered(), metric, None, budget, for_matrix=FOR_MATRIX)[2]
            )
        points = rows.take(index_range(min(len(rows), _HEAD_ROWS))).compute()
        measure = kind.fitted(metric, points, None, budget)
        if not self.reading.is_declared:
            refuse_lookalikes(points, measure)
        return SentMetric(measure)
