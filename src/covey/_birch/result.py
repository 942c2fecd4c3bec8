"""CentroidClustering: the result of phases 3 and 4, and of `refine` wherever there are centres."""

from dataclasses import replace
from typing import Any, Self

from covey._clusters.batches import Blocks, as_blocks
from covey._clusters.centres import Centres
from covey._clusters.clustered import Clustered
from covey._clusters.clustering import Clustering
from covey._clusters.lloyd import Lloyd
from covey._clusters.prediction import Predictor
from covey._clusters.reading import Reading
from covey._clusters.refining import (
    ByCentres,
    as_outlier_factor,
    as_passes,
    as_result,
    to_rest,
    with_own_weights,
)
from covey._clusters.sources import Source
from covey._distance.metrics.metric import MetricLike
from covey._inputs.names import checked_names
from covey._tree.dendrogram import Dendrogram
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names, Table, index_zeros
from covey._utils.saving import State
from covey._utils.thread_pool import ThreadPool

_PHASE_4_PASSES = 3


class CentroidClustering(Clustering):
    """Clusters that are each represented by a centre: those of BIRCH, or of `Clustering.refine`.

    The clusters of a `CFTree` have ``labels`` once `refine` has run.

    Attributes
    ----------
    centers, radii, weights
        Each cluster's mean, root mean square distance to it, and weight. Under cosine a centre has
        length 1, and radii are chords.
    entry_labels
        The cluster that phase 3 gave to each of the tree's ``features``; None without a CF-tree.
    dendrogram
        Phase 3's tree over those entries, or None if it used no linkage. A file or a pickle holds
        its merges, and not the entries.

    Examples
    --------
    >>> covey.CFTree().insert([[0], [2], [10], [12]]).cluster(2).centers
    array([[ 1.],
           [11.]])
    """

    weights: Floats
    entry_labels: Indices | None
    dendrogram: Dendrogram | None
    _centres: Centres
    _has_labels: bool

    def __init__(
        self,
        centres: Centres,
        entry_labels: Indices | None,
        dendrogram: Dendrogram | None,
        labels: Indices | None = None,
        names: Names | None = None,
        clustered: Clustered | None = None,
    ) -> None:
        known, clustered = index_zeros(0) if labels is None else labels, clustered or Clustered()
        if clustered.measure is None and centres.reading.scales_rows:
            clustered = replace(clustered, measure=centres.reading.fitted_metric)
        super().__init__(known, len(centres.means), names, centres, clustered)
        self._centres, self._has_labels = centres, labels is not None
        self.radii, self.weights = centres.radii.copy(), centres.weights
        self.entry_labels = entry_labels
        self.dendrogram = dendrogram

    @property
    def labels(self) -> Indices:
        if not self._has_labels:
            raise AttributeError(
                "labels belong to rows, so they exist after refine(X); entry_labels holds the "
                "clusters of the tree's entries"
            )
        return self._labels

    def _own_centers(self) -> Floats | None:
        """They are made when first read, and the user may then edit them."""
        centres = self._centres
        if "centers" not in vars(self):
            if (points := centres.reading.points_at(centres.means)) is None:
                return None
            vars(self)["centers"] = points.copy()
        return vars(self)["centers"]  # type: ignore[no-any-return]

    def _assign_centers(self, centers: Floats) -> None:
        vars(self)["centers"] = centers

    def __getstate__(self) -> State:
        """An entry of its tree may be a single row, and BIRCH keeps no rows."""
        state = super().__getstate__()
        if self.dendrogram is not None:
            state["attributes"]["dendrogram"] = self.dendrogram._without_points()
        return state

    @property
    def _present_centres(self) -> Centres:
        return self._centres.edited(vars(self).get("centers"), "centers", self.radii)

    @property
    def _present_predictor(self) -> Predictor:
        radii = None if self._centres.outlier_factor is None else self.radii
        return self._centres.edited(vars(self).get("centers"), "centers", radii)

    def _check(self) -> None:
        self._centres.edited(vars(self).get("centers"), "centers")
        require(
            self.n_clusters == len(self._centres.means), "n_clusters is not that of the centres"
        )
        require(len(self.radii) and self.weights.ndim == 1, "the radii or weights are damaged")
        if self._has_labels:
            checked_names(self.names, len(self._checked_labels))

    def _without_points(self, pool: ThreadPool) -> Self:
        slim = super()._without_points(pool)
        slim.dendrogram = None
        return slim

    def _with(self, centres: Centres, labels: Indices, blocks: Blocks) -> "CentroidClustering":
        """After Lloyd's iteration on those rows."""
        about = labels, blocks.names, Clustered(None, self._clustered.measure, blocks.weights)
        return CentroidClustering(centres, self.entry_labels, self.dendrogram, *about)

    def _blocks_of(self, X: Table, weights: Table | None, reading: Reading) -> Blocks:
        kept = self._clustered
        if weights is not None or kept.weights is None or (own := Source.kept_in(kept)) is None:
            return as_blocks(X, weights, reading)
        given = Source.of(X, own.measure, None)
        return with_own_weights(given.blocks(reading), given, own, self._rows_by_name())

    def refine(
        self,
        X: Table | None = None,
        *,
        passes: int | str | None = "auto",
        outlier_factor: float | None = None,
        weights: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `Clustering.refine`, but from these centres, so X may be any rows.

        A centre that no row of X is nearest to stays where it is. For the clusters of a CF-tree
        this is BIRCH's phase 4, and ``passes="auto"`` is three. For any others it is None.

        X takes the result's weights only if the result keeps its rows, and X is those. That of
        `birch` keeps none, so give it ``weights`` again.

        >>> X = [[0], [2], [10], [12]]
        >>> covey.CFTree().insert(X).cluster(2).refine(X).labels
        array([0, 0, 1, 1])
        """
        if isinstance(passes, str) and passes == "auto":
            passes = None if self.entry_labels is None else _PHASE_4_PASSES
        most, factor = as_passes(passes), as_outlier_factor(outlier_factor)
        if distances is not None or metric is not None:
            shared: dict[str, Any] = {"weights": weights, "n_jobs": n_jobs, "progress": progress}
            return super().refine(
                X, passes=most, outlier_factor=factor, distances=distances, metric=metric, **shared
            )
        start, kept = replace(self._present_centres, outlier_factor=factor), self._clustered
        with ThreadPool(n_jobs, progress) as pool:
            if X is not None:
                blocks = self._blocks_of(X, weights, start.reading)
                found = to_rest(Lloyd(blocks, pool), start, most)
                return self._with_classes(self._with(*found, blocks))
            if kept.points is not None:
                kept = kept.weighted(weights, self._names, len(kept.points))
            if (own := Source.kept_in(kept)) is None:
                raise ValueError("this result keeps no points; pass the rows to refine on as X")
            found = to_rest(Lloyd(own.blocks(start.reading), pool, refills=True), start, most)
        return self._with_classes(as_result(ByCentres(*found, self.names, kept)))

    def outlier_score(
        self, X: Table, *, n_jobs: int | None = None, progress: bool = False
    ) -> Floats:
        """Each row's distance to its nearest centre, in radii of that cluster.

        >>> covey.birch([[0], [2], [10], [12]], 2).outlier_score([[1], [15]])
        array([0., 4.])
        """
        with ThreadPool(n_jobs, progress) as pool:
            return self._present_centres.scores(as_blocks(X, None, self._centres.reading), pool)

    def __repr__(self) -> str:
        if self._has_labels:
            return super().__repr__()
        n_entries = 0 if self.entry_labels is None else len(self.entry_labels)
        return f"CentroidClustering({self.n_clusters} clusters of {n_entries} entries)"


@as_result.register
def _of_centres(found: ByCentres) -> CentroidClustering:
    return CentroidClustering(found.centres, None, None, found.labels, found.names, found.clustered)
