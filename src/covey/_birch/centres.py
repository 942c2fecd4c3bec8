"""Centres with their radii: what phase 4 labels by, and moves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from covey._birch.batches import Block, Reading, as_blocks
from covey._birch.growth import deviation_sums, moved_centres
from covey._birch.settings import BIRCH_METRICS
from covey._clusters.prediction import Placed, Predictor
from covey._data.dataset import Coordinates
from covey._data.kinds import dataset_at
from covey._distance.metrics.table import METRICS, SQUARES
from covey._inputs.layout import Layout
from covey._inputs.points import as_points
from covey._inputs.tables import as_floats
from covey._neighbors.registry import index_of
from covey._utils.arguments import as_choice
from covey._utils.arrays import Floats, Indices, Table, index_zeros
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, unit_rows, widened

# Rows are labelled this many at a time, which bounds the memory beside the labels.
_ROWS_AT_ONCE = 1 << 20
# A centre this near to length 1 stays as it is, so that placing it again changes no bit.
_ROUNDING = 1e-14


def _joined(parts: list[Indices]) -> Indices:
    return parts[0] if len(parts) == 1 else np.concatenate([index_zeros(0), *parts])


@saved_as("centres")
@dataclass
class Centres(Predictor):
    means: Floats
    radii: Floats
    weights: Floats
    layout: Layout
    outlier_factor: float | None = None
    metric: str = "euclidean"

    def _check(self) -> None:
        as_choice(self.metric, "metric", BIRCH_METRICS)

    @property
    def reading(self) -> Reading:
        return Reading(self.layout, self.metric)

    def placed(self) -> "Centres":
        """Under cosine, at length 1. The radii, which were around the means, grow by that step."""
        if not self.reading.scales_rows:
            return self
        units = widened(unit_rows(self.means, None, METRICS[self.metric], True)[0])
        units[:, 0] += units[:, -1]  # rows that cancel are as near to one direction as to any
        steps = np.linalg.norm(units[:, :-1] - self.means, axis=1)
        steps[steps < _ROUNDING] = 0
        means = np.where(steps[:, None] > 0, units[:, :-1], self.means)
        return replace(self, means=means, radii=np.hypot(self.radii, steps))

    def edited(self, means: Table, name: str, radii: Table | None = None) -> "Centres":
        """With public attributes in place of its own. Kernels trust these, so they are checked."""
        points = as_points(means, name).aligned(self.layout)
        reaches = np.zeros(len(points)) if radii is None else as_floats(radii, "radii")
        if reaches.shape != (len(points),) or not np.all(reaches >= 0):
            raise ValueError(f"radii must hold a length for each of the {len(points)} {name}")
        if self.reading.scales_rows and not points.floats.any(axis=1).all():
            raise ValueError(f"one of the {name} is zero, so it has no direction")
        edited = replace(self, means=points.floats, radii=reaches)
        return replace(edited.placed(), radii=reaches) if self.reading.scales_rows else edited

    def _parts(self, blocks: Iterable[Block]) -> Iterator[Block]:
        return (part for block in blocks for part in block.parts(_ROWS_AT_ONCE))

    def _nearest(self, rows: Rows, pool: ThreadPool) -> tuple[Indices, Floats]:
        dataset = dataset_at(Coordinates(self.means, rows, SQUARES))
        labels, squares = index_of(dataset, pool).nearest(1)
        return labels[:, 0], squares[:, 0]

    def _scores(self, labels: Indices, squares: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(squares > 0, np.sqrt(squares) / self.radii[labels], 0.0)

    def _kept(self, labels: Indices, squares: Floats) -> Indices:
        if self.outlier_factor is not None:
            labels[self._scores(labels, squares) > self.outlier_factor] = -1
        return labels

    def _labels(self, rows: Rows, pool: ThreadPool) -> Indices:
        return self._kept(*self._nearest(rows, pool))

    def labels(self, blocks: Iterable[Block], pool: ThreadPool) -> Indices:
        return _joined([self._labels(part.rows, pool) for part in self._parts(blocks)])

    def scores(self, blocks: Iterable[Block], pool: ThreadPool) -> Floats:
        parts = [self._scores(*self._nearest(part.rows, pool)) for part in self._parts(blocks)]
        return np.concatenate([np.empty(0), *parts])

    def sums_and_labels(self, blocks: Iterable[Block], pool: ThreadPool) -> tuple[Floats, Indices]:
        total, parts = np.zeros((len(self.means), self.layout.count + 2)), []
        for rows, weights, *_ in self._parts(blocks):
            parts.append(self._labels(rows, pool))
            total += deviation_sums(rows, parts[-1], self.means, weights, pool)
        return total, _joined(parts)

    def moved(self, sums: Floats) -> "Centres":
        """Each centre at the mean of its rows. One with no rows stays as it is."""
        means, radii = moved_centres(sums, self.means, self.radii)
        return replace(self, means=means, radii=radii, weights=sums[:, -1].copy()).placed()

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        blocks = as_blocks(X, None, self.reading)
        if not measures:
            return Placed(self.labels(blocks, pool), np.empty(0))
        found = [self._nearest(part.rows, pool) for part in self._parts(blocks)]
        labels, squares = map(np.concatenate, zip(Placed.nowhere(0), *found, strict=True))
        distances = METRICS[self.metric].formula_for({}).finish(squares.copy())
        return Placed(self._kept(labels, squares), distances)
