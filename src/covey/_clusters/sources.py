"""Source: the rows of a call that takes a table, a memory map, batches or a Dask array alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey._clusters.batches import (
    Blocks,
    PointBlocks,
    as_blocks,
    is_table,
    require_batches,
    table_and_weights,
)
from covey._clusters.clustered import FOR_ROWS, Clustered
from covey._clusters.reading import Reading
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import fit_metric, kind_for
from covey._distance.metrics.metric import Metric
from covey._inputs.labelled import Labelled, Points, labelled
from covey._inputs.mapped import is_mapped
from covey._inputs.points import PointSet, is_stored, joined
from covey._inputs.weights import as_weights
from covey._utils.arrays import Floats, Table, ones_for_none
from covey._utils.memory import Budget

# Of a table that is read a block at a time, the rows that show its columns.
_HEAD_ROWS = 1000


def _is_streamed(given: Labelled) -> bool:
    """Whether to hold it whole would be to load it."""
    X = given.values
    if isinstance(X, np.memmap):
        return not (is_mapped(X) and is_stored(X))
    return hasattr(X, "dask") or not is_table(X)


def _tables(given: Labelled, weights: Table | None) -> Iterator[tuple[Table, Table | None]]:
    """Of batches, those that have rows, each with its weights; or if none has, the last."""
    require_batches(given.values, weights)
    empty, has_rows = None, False
    for table, counts in map(table_and_weights, given.values):
        if len(shape := np.shape(labelled(table).values)) != 2 or shape[0]:
            has_rows = True
            yield Points(table) if given.is_declared else table, counts
        empty = table
    if empty is None:
        raise ValueError("X has no rows")
    if not has_rows:
        yield empty, None


def _fitted_to_all(metric: Metric, tables: Iterable[tuple[Table, Table | None]]) -> FittedMetric:
    """For that, all the batches are held at once."""
    kind, parts, sizes = kind_for(metric), list[PointSet](), []
    for table, counts in tables:
        points = kind.read(table, metric)
        sizes.append(ones_for_none(as_weights(counts, len(points), points.names), len(points)))
        parts.append(points.aligned(parts[0].layout) if parts else points)
    return kind.fitted(metric, joined(parts), np.concatenate(sizes), Budget.of(None))


@dataclass
class Source:
    measure: FittedMetric
    # All the rows, if they are held; and else the first.
    points: PointSet
    weights: Floats | None
    # What to read, if they are not held.
    stream: tuple[Labelled, Table | None] | None = None

    @classmethod
    def of(
        cls,
        X: Table,
        metric: Metric | FittedMetric,
        weights: Table | None,
        for_matrix: str = FOR_ROWS,
        name: str = "X",
    ) -> "Source":
        given, plain = labelled(X), metric if isinstance(metric, Metric) else metric.metric
        head, counts, stream = given, weights, None
        if not callable(plain.name) and _is_streamed(given):
            stream, kind = (given, weights), kind_for(plain)
            needs_all = metric is plain and kind.reads_numbers and kind.is_fitted_to_values(plain)
            if not is_table(given.values):
                head, counts = next(_tables(given, weights))
                metric = _fitted_to_all(plain, _tables(given, weights)) if needs_all else metric
            elif not needs_all:
                head, counts = replace(given, values=given.values[:_HEAD_ROWS], names=None), None
        if isinstance(metric, Metric):
            points, sizes, measure = fit_metric(head, metric, counts, for_matrix=for_matrix)
            return cls(measure, points, sizes, stream)
        is_nothing = isinstance(X, list) and not X
        points = metric.admit(np.empty((0, metric.layout.count)) if is_nothing else head, name)
        return cls(metric, points, as_weights(counts, len(points), points.names), stream)

    @classmethod
    def kept_in(cls, kept: Clustered) -> "Source | None":
        if kept.points is None or kept.measure is None:
            return None
        return cls(kept.measure, kept.points.unchanged(), kept.weights)

    @property
    def has_centres(self) -> bool:
        return self.measure.has_centres and not self.points.has_gaps

    @cached_property
    def reading(self) -> Reading:
        """For rows that are the first to have centres."""
        reading = Reading.suiting(self.measure, self.points)
        reading.refuse_tiny(self.points)
        return reading

    def blocks(self, reading: Reading) -> Blocks:
        if self.stream is not None:
            return as_blocks(*self.stream, reading)
        return PointBlocks(self.points, self.weights, reading)

    def clustered(self, blocks: Blocks, keeps_points: bool) -> Clustered:
        """What a result remembers of them, once they have been read."""
        is_kept = keeps_points and self.stream is None and len(self.points)
        points = self.points.copy() if is_kept else None
        return Clustered(points, self.measure, blocks.weights, blocks.names)
