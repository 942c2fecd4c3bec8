"""Source: the rows of a call that takes a table, a memory map, batches or a Dask array alike."""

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


def _heads(given: Labelled, weights: Table | None, is_all: bool) -> list[tuple[Table, Table]]:
    """The first table that has rows, or all of those, each with its weights."""
    X = given.values
    if is_table(X):
        return [
            (given, weights)
            if is_all
            else (replace(given, values=X[:_HEAD_ROWS], names=None), None)
        ]
    heads, tables = [], []
    for table, counts in map(table_and_weights, X):
        tables = [(table, counts)]
        if len(part := np.shape(labelled(table).values)) != 2 or part[0]:
            heads.append((Points(table) if given.is_declared else table, counts))
            if not is_all:
                break
    if not (heads or tables):
        raise ValueError("X has no rows")
    return heads or tables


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
        given, is_fitted = labelled(X), isinstance(metric, FittedMetric)
        plain = metric.metric if isinstance(metric, FittedMetric) else metric
        if callable(plain.name) or not _is_streamed(given):
            return cls._of_table(given, metric, weights, for_matrix, name)
        if not is_table(given.values):
            require_batches(given.values, weights)
        needs_all = not is_fitted and kind_for(plain).is_fitted_to_values(plain)
        (table, counts), *others = _heads(given, weights, needs_all)
        first = cls._of_table(table, metric, counts, for_matrix, name, is_fitted=not others)
        if others:
            parts = [first, *(cls._of_table(t, first.measure, w, "", name) for t, w in others)]
            sizes = np.concatenate([ones_for_none(p.weights, len(p.points)) for p in parts])
            points = joined([part.points for part in parts])
            first.measure = kind_for(plain).fitted(plain, points, sizes, Budget.of(None))
        return replace(first, stream=(given, weights))

    @classmethod
    def _of_table(
        cls,
        X: Table,
        metric: Metric | FittedMetric,
        weights: Table | None,
        for_matrix: str,
        name: str,
        is_fitted: bool = True,
    ) -> "Source":
        """Unless it `is_fitted`, the measure only reads."""
        if isinstance(metric, FittedMetric):
            points, measure = metric.admit(X, name), metric
        elif is_fitted:
            points, sizes, measure = fit_metric(X, metric, weights, for_matrix=for_matrix)
            return cls(measure, points, sizes)
        else:
            kind = kind_for(metric)
            measure = kind(metric, (points := kind.read(X, metric)).layout)
        return cls(measure, points, as_weights(weights, len(points), points.names))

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
