"""refine: from any labels to centres by Lloyd's iteration, or to medoids by swaps."""

from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from covey._clusters.batches import Blocks, Weighted, count_rows
from covey._clusters.by_exemplar import BestColumn, NearestExemplar, WithinRadii
from covey._clusters.centres import Centres
from covey._clusters.clustered import Clustered, LabelledRows, Measured
from covey._clusters.lloyd import Lloyd, moments_by
from covey._clusters.prediction import Placed, Predictor
from covey._clusters.sources import Source
from covey._clusters.swapping import Swapped, swapped
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.layout import Layout
from covey._inputs.names import or_counting
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Floats, Indices, Names, Table, ones_for_none
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


class ByCentres(NamedTuple):
    centres: Centres
    labels: Indices
    names: Names | None
    clustered: Clustered


class ByMedoids(NamedTuple):
    swapped: Swapped
    predictor: Predictor
    names: Names | None
    clustered: Clustered


@singledispatch
def as_result(found: ByCentres | ByMedoids) -> Any:
    """Each is a subclass of `Clustering`, which cannot import those, so they register here."""
    raise NotImplementedError


def as_outlier_factor(value: float | None) -> float | None:
    return None if value is None else as_real(value, "outlier_factor", above=0, infinite=True)


def as_passes(passes: Any) -> int | None:
    return None if passes is None else as_count(passes, "passes", least=0)


@dataclass
class Refining:
    """A result's own rows, and the arguments that are the same for either way."""

    labels: Indices
    n_clusters: int
    names: Names | None
    kept: Clustered
    passes: int | None
    outlier_factor: float | None
    pool: ThreadPool

    def run(
        self,
        X: Table | None,
        distances: Table | None,
        metric: MetricLike | None,
        weights: Table | None,
    ) -> ByCentres | ByMedoids:
        if self.labels.max() < 0:
            raise ValueError("there are no clusters to refine: every row has the label -1")
        own = self._own_source() if distances is None and metric is None else None
        if X is not None and distances is None:
            measure = self.kept.measure if metric is None else None
            return self._on(Source.of(X, measure or as_metric(metric or "euclidean"), weights), own)
        self.kept = kept = self.kept.weighted(weights, self.names, len(self.labels))
        if own is None:
            return self._on_matrix(X, distances, metric)
        own.weights = kept.weights
        if not own.has_centres:
            return self._by_medoids(own, self.labels, self.names, kept)
        blocks = own.blocks(own.reading)
        start = self._start(own, blocks, self.labels)
        return ByCentres(*self._to_rest(start, blocks), self.names, kept)

    def _on_matrix(
        self, X: Table | None, distances: Table | None, metric: MetricLike | None
    ) -> ByMedoids:
        """Or the error for arguments that are not just that."""
        n, kept = len(self.labels), replace(self.kept, points=None, measure=None)
        dataset = kept.dataset(X, distances, metric, self.names, n, self.pool)
        rows = Measured(dataset, self.labels, self.n_clusters, kept.sizes(n), self.pool)
        found, columns = swapped(rows, self.passes), Layout(n, or_counting(self.names, kept.names))
        return self._limited(
            found, BestColumn("distances", columns, found.medoids), self.names, kept
        )

    def _own_source(self) -> Source | None:
        points, measure = self.kept.points, self.kept.measure
        if points is None or measure is None:
            return None
        return Source(measure, points.unchanged(), self.kept.weights)

    def _order_in(self, count: int, names: Names | None) -> Indices:
        """For each row of X, which has these names, its place among the result's own."""
        rows = LabelledRows(self.labels, self.names, self.kept)
        return np.argsort(rows.order_in(count, names, "X"), kind="stable")

    def _on(self, given: Source, own: Source | None) -> ByCentres | ByMedoids:
        """With centres from its own points, X may be any rows. Otherwise it must be those."""
        n, weights = len(self.labels), self.kept.weights
        if not given.has_centres:
            if given.stream is not None:
                raise ValueError(
                    f"{given.measure.metric.name} has no centres here, and medoids need all the "
                    "rows at once; pass X as one table in memory"
                )
            order = self._order_in(len(given.points), given.points.names)
            if given.weights is None and weights is not None:
                given.weights = weights[order]
            kept = Clustered(None, given.measure, given.weights, given.points.names)
            return self._by_medoids(given, self.labels[order], given.points.names, kept)
        own = own if own is not None and own.has_centres else None
        blocks = given.blocks((own or given).reading)
        if weights is not None and count_rows(blocks) == n and blocks.weights is None:
            blocks = Weighted(blocks, weights[self._order_in(n, blocks.names)])
        if own is None:
            order = self._order_in(count_rows(blocks), blocks.names)
            start = self._start(given, blocks, self.labels[order])
        else:
            start = self._start(own, own.blocks(own.reading), self.labels)
        found = self._to_rest(start, blocks)
        return ByCentres(*found, blocks.names, given.clustered(blocks, keeps_points=False))

    def _start(self, source: Source, blocks: Blocks, labels: Indices) -> Centres:
        """A cluster that has no rows starts on another's centre, and so is soon refilled."""
        moments = moments_by(labels, self.n_clusters, blocks, self.pool)
        first = np.full(self.n_clusters, np.flatnonzero(moments.weights)[0])
        centres = Centres.of(moments.or_else(moments.means.take(first, axis=0)), source.reading)
        return replace(centres, outlier_factor=self.outlier_factor)

    def _to_rest(self, start: Centres, blocks: Blocks) -> tuple[Centres, Indices]:
        return Lloyd(blocks, self.pool, refills=True).run(start, self.passes)

    def _by_medoids(
        self, source: Source, labels: Indices, names: Names | None, kept: Clustered
    ) -> ByMedoids:
        points, measure, pool = source.points, source.measure, self.pool
        dataset = measure.dataset(points, pool).remembering(Budget.of(None))
        weights = ones_for_none(source.weights, len(labels))
        found = swapped(Measured(dataset, labels, self.n_clusters, weights, pool), self.passes)
        exemplars = points.take(found.medoids)
        if not dataset.is_costly:  # as `predict` has it, to which a row is not its own
            placed = Placed.by(measure.dataset(exemplars, pool, points), pool)
            found = found._replace(labels=placed.labels.copy(), distances=placed.distances.copy())
        return self._limited(found, NearestExemplar(measure, exemplars), names, kept)

    def _limited(
        self, found: Swapped, predictor: Predictor, names: Names | None, kept: Clustered
    ) -> ByMedoids:
        """A radius is the root mean square distance to the medoid."""
        if self.outlier_factor not in (None, np.inf):
            weights = kept.sizes(len(found.labels))
            sizes, squares = (
                np.bincount(found.labels + 1, values, self.n_clusters + 1)[1:]
                for values in (weights, weights * found.distances**2)
            )
            radii: Floats = np.sqrt(squares / np.where(sizes > 0, sizes, 1))
            predictor = WithinRadii(predictor, self.outlier_factor * radii)
            placed = predictor.limited(Placed(found.labels, found.distances))
            found = found._replace(labels=placed.labels)
        return ByMedoids(found, predictor, names, kept)
