"""refine: from any labels to centres by Lloyd's iteration, or to medoids by swaps."""

from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from covey._clusters.batches import Blocks, Weighted, count_rows
from covey._clusters.by_exemplar import BestColumn, NearestExemplar, WithinRadii
from covey._clusters.by_nearest_row import are_equal
from covey._clusters.centres import Centres
from covey._clusters.clustered import Clustered, LabelledRows, Measured
from covey._clusters.lloyd import Lloyd, moments_by
from covey._clusters.prediction import Placed, Predictor
from covey._clusters.sources import Source
from covey._clusters.swapping import Swapped, swapped
from covey._data.moments import Moments
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.layout import Layout
from covey._inputs.names import or_counting, shown
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Floats, Indices, Names, Table, ones_for_none
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

_COMPARED_ROWS = 1000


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


def to_rest(lloyd: Lloyd, start: Centres, passes: int | None) -> tuple[Centres, Indices]:
    """Radii that leave out the outliers shrink at every pass, so after one they are held."""
    if passes is not None or start.limits is None:
        return lloyd.run(start, passes)

    def move(centres: Centres, moments: Moments) -> Centres:
        return replace(centres.moved(moments, centres.ancestors), radii=centres.radii)

    return lloyd.run(lloyd.run(start, 1)[0], None, move)


def _order_in(rows: LabelledRows, count: int, names: Names | None) -> Indices:
    """For each row of X, which has these names, its place among the result's own."""
    return np.argsort(rows.order_in(count, names, "X"), kind="stable")


def _are_its_own(blocks: Blocks, given: Source, own: Source, names: Names | None) -> bool:
    """By their names, or with none, by the first of them."""
    if count_rows(blocks) != len(own.points):
        return False
    ours, theirs = shown(names), shown(blocks.names)
    if ours is not None and theirs is not None:
        return set(map(str, ours)) == set(map(str, theirs))
    head = slice(min(len(given.points), _COMPARED_ROWS))
    return bool(are_equal(own.points.piece(head), given.points.piece(head)).all())


def with_own_weights(
    blocks: Blocks, given: Source, own: Source | None, rows: LabelledRows
) -> Blocks:
    """The blocks of X, with the result's weights if they are its rows and have none. With no `own`
    to compare them with, they must be its rows."""
    weights = rows.clustered.weights
    if weights is None or not (own is None or _are_its_own(blocks, given, own, rows.names)):
        return blocks
    order = _order_in(rows, count_rows(blocks), blocks.names)
    return Weighted(blocks, weights[order]) if blocks.weights is None else blocks


@dataclass(frozen=True)
class Refining:
    """A result's own rows, and the arguments that are the same for either way."""

    rows: LabelledRows
    n_clusters: int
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
        labels, names, kept = self.rows
        if labels.max() < 0:
            raise ValueError("there are no clusters to refine on X: every row has the label -1")
        if X is not None and distances is None:
            measure = kept.measure if metric is None else None
            given = Source.of(X, measure or as_metric(metric or "euclidean"), weights)
            if given.has_centres:
                return self._on_rows(given, Source.kept_in(kept) if metric is None else None)
            return self._on_table(given)
        kept = kept.weighted(weights, names, len(labels))
        if distances is not None or metric is not None or (own := Source.kept_in(kept)) is None:
            return self._on_matrix(X, distances, metric, replace(kept, points=None, measure=None))
        if not own.has_centres:
            return self._by_medoids(own, labels, names, kept)
        blocks = own.blocks(own.reading)
        return ByCentres(*self._to_rest(self._start(own, blocks, labels), blocks), names, kept)

    def _on_matrix(
        self, X: Table | None, distances: Table | None, metric: MetricLike | None, kept: Clustered
    ) -> ByMedoids:
        """Or the error for arguments that are not just that."""
        (labels, names, _), n = self.rows, len(self.rows.labels)
        dataset = kept.dataset(X, distances, metric, names, n, self.pool)
        found = swapped(
            Measured(dataset, labels, self.n_clusters, kept.sizes(n), self.pool), self.passes
        )
        predictor = BestColumn(
            "distances", Layout(n, or_counting(names, kept.names)), found.medoids
        )
        return self._limited(found, predictor, names, kept)

    def _on_table(self, given: Source) -> ByMedoids:
        """X has no centres, so it must be the result's own rows."""
        if given.stream is not None:
            raise ValueError(
                f"{given.measure.metric.name} has no centres here, and medoids need all the rows "
                "at once; pass X as one table in memory"
            )
        (labels, _, kept), names = self.rows, given.points.names
        order = _order_in(self.rows, len(given.points), names)
        if given.weights is None and kept.weights is not None:
            given = replace(given, weights=kept.weights[order])
        points = None if kept.points is None else given.points.copy()
        about = Clustered(points, given.measure, given.weights, names)
        return self._by_medoids(given, labels[order], names, about)

    def _on_rows(self, given: Source, own: Source | None) -> ByCentres:
        """If the centres can start from the result's points, X may be other rows."""
        labels, _, kept = self.rows
        own = own if own is not None and own.has_centres else None
        blocks = with_own_weights(given.blocks((own or given).reading), given, own, self.rows)
        if own is None:
            order = _order_in(self.rows, count_rows(blocks), blocks.names)
            start = self._start(given, blocks, labels[order])
        else:
            start = self._start(own, own.blocks(own.reading), labels)
        found = self._to_rest(start, blocks)
        return ByCentres(*found, blocks.names, given.clustered(blocks, kept.points is not None))

    def _start(self, source: Source, blocks: Blocks, labels: Indices) -> Centres:
        """A cluster that has no rows starts on another's centre, and so is soon refilled."""
        moments = moments_by(labels, self.n_clusters, blocks, self.pool)
        first = np.full(self.n_clusters, np.flatnonzero(moments.weights)[0])
        centres = Centres.of(moments.or_else(moments.means.take(first, axis=0)), source.reading)
        return replace(centres, outlier_factor=self.outlier_factor)

    def _to_rest(self, start: Centres, blocks: Blocks) -> tuple[Centres, Indices]:
        return to_rest(Lloyd(blocks, self.pool, refills=True), start, self.passes)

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
