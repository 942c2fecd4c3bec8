"""CentroidClustering: the result of phases 3 and 4."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Self

import numpy as np

from covey._birch.batches import Batches, TableBlocks, as_blocks
from covey._birch.centres import Centres
from covey._clusters.clustered import Clustered
from covey._clusters.clustering import Clustering
from covey._clusters.prediction import Predictor
from covey._data.kinds import NumericMetric
from covey._distance.metrics.metric import as_metric
from covey._inputs.names import checked_names
from covey._tree.dendrogram import Dendrogram
from covey._utils.arguments import as_count, as_real, require
from covey._utils.arrays import Floats, Indices, Table, index_zeros
from covey._utils.saving import State
from covey._utils.thread_pool import ThreadPool


def as_outlier_factor(value: float | None) -> float | None:
    return None if value is None else as_real(value, "outlier_factor", above=0, infinite=True)


class CentroidClustering(Clustering):
    """Clusters that are each represented by a centre. ``labels`` exists once `refine` has run.

    Attributes
    ----------
    centers, radii, weights
        Each cluster's mean, root mean square distance to it, and weight. Under cosine a centre has
        length 1, and radii are chords.
    entry_labels
        The cluster that phase 3 gave to each of the tree's ``features``.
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
    entry_labels: Indices
    dendrogram: Dendrogram | None
    _centres: Centres
    _has_labels: bool

    def __init__(
        self,
        centres: Centres,
        entry_labels: Indices,
        dendrogram: Dendrogram | None,
        labels: Indices | None = None,
        rows: TableBlocks | Batches | None = None,
    ) -> None:
        names, weights = (None, None) if rows is None else (rows.names, rows.weights)
        known = index_zeros(0) if labels is None else labels
        clustered = Clustered(weights=weights)
        if centres.reading.scales_rows:
            clustered.measure = NumericMetric(as_metric(centres.metric), centres.layout)
        super().__init__(known, len(centres.means), names, centres, clustered)
        self._centres, self._has_labels = centres, labels is not None
        self.centers, self.radii, self.weights = centres.means, centres.radii, centres.weights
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
        return self._centres.edited(self.centers, "centers", self.radii)

    @property
    def _present_predictor(self) -> Predictor:
        radii = None if self._centres.outlier_factor is None else self.radii
        return self._centres.edited(self.centers, "centers", radii)

    def _check(self) -> None:
        self._centres.edited(vars(self)["centers"], "centers")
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

    def refine(
        self,
        X: Table,
        *,
        passes: int = 3,
        outlier_factor: float | None = None,
        weights: Table | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> "CentroidClustering":
        """Phase 4: move each centre to the mean of its nearest rows, and then label the rows.

        Parameters
        ----------
        X
            A table, or batches that can be read repeatedly: tables, or tuples (table, weights).
        passes
            How often the centres move, at most. Unless they have come to rest, one more reading
            gives the labels.
        outlier_factor
            A row that is farther than this many radii from its centre gets -1, and does not move
            the centre.
        weights
            For a table, each row's count.

        Examples
        --------
        >>> X = [[0], [2], [10], [12]]
        >>> covey.CFTree().insert(X).cluster(2).refine(X).labels
        array([0, 0, 1, 1])
        """
        passes, factor = as_count(passes, "passes", least=0), as_outlier_factor(outlier_factor)
        blocks = as_blocks(X, weights, self._centres.reading)
        with ThreadPool(n_jobs, progress) as pool:
            start = replace(self._present_centres, outlier_factor=factor)
            centres, labels = refined(start, blocks, passes, pool)
        return CentroidClustering(centres, self.entry_labels, self.dendrogram, labels, blocks)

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
        return f"CentroidClustering({self.n_clusters} clusters of {len(self.entry_labels)} entries)"


def moved_to_rest(
    centres: Centres, passes: int, read: Callable[[Centres], tuple[Floats, Hashable]]
) -> tuple[Centres, bool]:
    """Phase 4's moves, and whether the last reading was by the centres that they end on.

    A reading gives the sums and a digest of the labels. Labels that come a second time end it,
    as rounding could keep the centres moving for ever.
    """
    seen = set()
    for _ in range(passes):
        sums, digest = read(centres)
        before, centres = centres, centres.moved(sums)
        is_still = (before.radii == centres.radii).all() and (before.means == centres.means).all()
        if is_still or digest in seen:
            return replace(before, weights=centres.weights), True
        seen.add(digest)
    return centres, False


def digest_of(labels: Indices) -> bytes:
    narrowest = np.min_scalar_type(-1 - labels.max(initial=0))  # which is quickest to hash
    return hashlib.sha256(labels.astype(narrowest).data).digest()


def refined(
    centres: Centres, blocks: TableBlocks | Batches, passes: int, pool: ThreadPool
) -> tuple[Centres, Indices]:
    """Phase 4: the centres after their moves, and the rows' labels."""
    last: list[Indices] = []

    def read(centres: Centres) -> tuple[Floats, bytes]:
        last.clear()  # before the next are made
        sums, labels = centres.sums_and_labels(blocks, pool)
        last.append(labels)
        return sums, digest_of(labels)

    centres, is_labelled = moved_to_rest(centres, passes, read)
    if not is_labelled:
        last.clear()
    labels = last[0] if last else centres.labels(blocks, pool)
    if not len(labels):
        raise ValueError("X has no rows")
    return centres, labels
