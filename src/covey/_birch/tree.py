"""CFTree: BIRCH's summary of a stream."""

import threading
from collections.abc import Iterable
from typing import Any, Self

from covey._birch import outline, rebuilding, storage
from covey._birch.features import Features
from covey._birch.global_step import cluster_entries
from covey._birch.growth import Tree
from covey._birch.result import CentroidClustering
from covey._birch.settings import Settings
from covey._birch.storage import State
from covey._clusters.batches import TableBlocks
from covey._clusters.reading import Block
from covey._distance.metrics.metric import Metric
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._utils import archive
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Floats, Table
from covey._utils.compact import SparseRows
from covey._utils.files import FilePath
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import float_blocks


class CFTree:
    """A tree of clustering features that summarises any number of rows within a budget.

    The tree depends on the order of the rows, and never on where batches end. Threads may share it.
    With up to 50 entries, ``print`` shows its nodes.

    Parameters
    ----------
    metric
        "euclidean", or "cosine", which scales each row to length 1, and the final centres too.
    max_entries, max_memory
        The budget, in entries and in bytes, outliers included. Past it the tree raises its
        threshold and rebuilds. With neither, the threshold stays as it is.
    threshold
        The greatest radius or diameter (``absorb``) of an entry, to begin with.
    branching, leaf_capacity
        The most entries in an inner node and in a leaf.
    max_entry_weight
        The greatest weight of an entry.
    distance
        How the closest entry is found, "D0" to "D4"; see `ClusteringFeature.distance`.
    outlier_fraction
        A rebuild sets aside entries with less than this share of the average weight, and takes them
        back when they fit.

    Attributes
    ----------
    features, outliers
        Sequences of `ClusteringFeature` that also have the arrays ``weights``, ``centroids`` and
        ``radii``. Together they hold ``total_weight``. Until a rebuild, the features are in the
        order of their first rows.
    n_seen
        The rows inserted, which after an interruption is where to resume.
    metric
        Its name.
    threshold
        The present one.

    Examples
    --------
    >>> tree = covey.CFTree(threshold=1).insert([[0], [1], [10]]).insert([[11]])
    >>> tree.n_seen, tree.features.centroids.ravel()
    (4, array([ 0.5, 10.5]))
    """

    def __init__(
        self,
        *,
        metric: str | Metric = "euclidean",
        max_entries: int | None = 2000,
        max_memory: float | None = None,
        threshold: float = 0.0,
        branching: int = 32,
        leaf_capacity: int = 32,
        max_entry_weight: float | None = None,
        distance: str = "D0",
        absorb: str = "radius",
        outlier_fraction: float | None = None,
    ) -> None:
        settings = Settings.checked(
            max_entries,
            max_memory,
            branching,
            leaf_capacity,
            max_entry_weight,
            distance,
            absorb,
            outlier_fraction,
            metric,
        )
        # The state is replaced by one assignment, so that no error can leave it half changed.
        self._state = State(Tree(settings, 1, as_real(threshold, "threshold", least=0)), None)
        self._lock = threading.RLock()

    @property
    def features(self) -> Features:
        with self._lock:
            nodes = self._state.nodes
            return rebuilding.distinct(nodes.entries_by_age(), nodes.settings)

    @property
    def outliers(self) -> Features:
        return self._state.nodes.outliers[:]

    @property
    def n_seen(self) -> int:
        return self._state.nodes.n_seen

    @property
    def total_weight(self) -> float:
        return self._state.nodes.total_weight

    @property
    def threshold(self) -> float:
        return self._state.nodes.threshold

    @property
    def metric(self) -> str:
        return self._state.nodes.settings.metric

    def __repr__(self) -> str:
        count = len(self.features)
        return f"CFTree({count} entries of {self.n_seen} rows, threshold {self.threshold:.4g})"

    def __str__(self) -> str:
        with self._lock:
            nodes = self._state.nodes
            is_small = nodes.n_entries + len(nodes.outliers) <= outline.MAX_ENTRIES
            return "\n".join([repr(self), *(outline.outline(nodes) if is_small else ())])

    def _nodes_for(self, layout: Layout) -> Tree:
        nodes = self._state.nodes
        return nodes if nodes.n_seen else Tree(nodes.settings, layout.count, nodes.threshold)

    def insert(self, X: Table, weights: Table | None = None, *, progress: bool = False) -> Self:
        """Phase 1: add a batch of rows, and return the tree. A bad batch changes nothing.

        Weights are counts, so at least 1.

        >>> covey.CFTree().insert([[0, 0], [1, 1]], weights=[3, 1]).total_weight
        4.0
        """
        with self._lock, ThreadPool(1, progress) as pool:
            blocks = TableBlocks(X, weights, self._state.nodes.settings.reading(self._layout))
            pool.stage("inserting", blocks.n_rows)
            self._check_weights(blocks.weights, 0)
            self._insert_blocks(blocks, pool)
        return self

    @property
    def _layout(self) -> Layout | None:
        return self._state.layout if self.n_seen else None

    def _check_weights(self, weights: Floats | None, first_row: int) -> None:
        most = self._state.nodes.settings.max_entry_weight
        if weights is not None and len(weights) and weights.max() > most:
            row = first_row + weights.argmax()
            raise ValueError(f"row {row} has a weight above max_entry_weight={most:g}")

    def _insert_blocks(self, blocks: Iterable[Block], pool: ThreadPool) -> None:
        n_before = self.n_seen
        for block in blocks:
            self._check_weights(block.weights, self.n_seen - n_before)
            layout, done = self._layout or block.points.layout, 0
            assert not isinstance(block.rows, SparseRows)
            for rows in float_blocks(block.rows):
                weights = None if block.weights is None else block.weights[done : done + len(rows)]
                self._insert_rows(rows, weights, layout, pool)
                done += len(rows)

    def _insert_rows(
        self, rows: Floats, weights: Floats | None, layout: Layout, pool: ThreadPool
    ) -> None:
        self._state, row = State(self._nodes_for(layout), layout), 0
        while (row := self._state.nodes.insert_rows(rows, weights, row, pool)) < len(rows):
            one = slice(row, row + 1)
            pending = Features.of_rows(rows[one], None if weights is None else weights[one])
            self._state = State(rebuilding.after_overflow(self._state.nodes, pending, pool), layout)
            row += 1

    def condense(self, max_entries: int, *, min_weight: float | None = None) -> Self:
        """Phase 2: raise the threshold until at most ``max_entries`` are left, and return the tree.

        Entries that are then lighter than ``min_weight`` become outliers.

        >>> len(covey.CFTree().insert([[0], [1], [10], [11]]).condense(2).features)
        2
        """
        most = as_count(max_entries, "max_entries")
        least = 0 if min_weight is None else as_real(min_weight, "min_weight", least=0)
        with self._lock, ThreadPool(1) as pool:
            if self.n_seen:
                nodes = rebuilding.condensed(self._state.nodes, most, least, pool)
                self._state = self._state._replace(nodes=nodes)
        return self

    def merge(self, other: "CFTree") -> Self:
        """Take in another tree's rows, with the higher of the two thresholds, and return this tree.

        >>> covey.CFTree().insert([[0]]).merge(covey.CFTree().insert([[5], [6]])).n_seen
        3
        """
        if not isinstance(other, CFTree):
            raise TypeError(f"other must be a CFTree, not {type(other).__name__}")
        with other._lock:
            theirs, their_layout = other._state
            more = theirs.entries(theirs.outliers)
            n_seen, total_weight = theirs.n_seen, theirs.total_weight
        if their_layout is None or not n_seen:
            return self
        with self._lock, ThreadPool(1) as pool:
            layout = self._layout or their_layout
            ours = self._nodes_for(layout)
            if theirs.settings.metric != self.metric:
                raise ValueError(f"other must have the same metric, {self.metric}")
            if (
                theirs.settings.absorb != ours.settings.absorb
                or more.weights.max() > ours.settings.max_entry_weight
            ):
                raise ValueError("other must have the same absorb, and keep to max_entry_weight")
            centroids, deviations = (
                PointSet(values, None, their_layout.names, "other").aligned(layout).values
                for values in (more.centroids, more.deviations)
            )
            threshold = max(ours.threshold, theirs.threshold)
            nodes = rebuilding.merged(
                ours, Features(more.weights, centroids, deviations), threshold, pool
            )
            nodes.n_seen += n_seen
            nodes.total_weight += total_weight
            self._state = State(nodes, layout)
        return self

    def cluster(
        self,
        n_clusters: int | None,
        *,
        method: Any = "ward",
        treat_as: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> CentroidClustering:
        """Phase 3: cluster the entries. Outliers take no part.

        Parameters
        ----------
        n_clusters
            None keeps each entry as a cluster, or lets affinity propagation choose.
        method
            A linkage, "affinity", or an object with ``fit_predict``, which sets its own count.
        treat_as
            "centroids" (one point each), "weighted" (each repeated by its weight) or "features" (D4
            for ward, D2 for average). By default the fullest that it can use.

        Examples
        --------
        >>> covey.CFTree().insert([[0], [1], [10]]).cluster(2).entry_labels
        array([0, 0, 1])
        """
        with self._lock:
            features, layout = self.features, self._layout
        if layout is None:
            raise ValueError("the tree is empty; insert rows first")
        return cluster_entries(
            features,
            layout,
            self.metric,
            n_clusters,
            method,
            treat_as,
            n_jobs=n_jobs,
            progress=progress,
        )

    def save(self, path: FilePath) -> None:
        """Write the whole tree to a file of plain arrays, atomically.

        >>> covey.CFTree().insert([[0], [1]]).save("tree.npz")
        """
        archive.write(self.__getstate__(), path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a saved tree, which goes on exactly as it would have. Nothing is unpickled.

        >>> covey.CFTree().insert([[0], [1]]).save("tree.npz")
        >>> covey.CFTree.load("tree.npz")
        CFTree(2 entries of 2 rows, threshold 0)
        """
        tree = cls()
        tree._state = archive.read(path, "a saved CFTree", storage.from_arrays, Budget.of(None))
        return tree

    def __getstate__(self) -> archive.Arrays:
        with self._lock:
            return storage.to_arrays(self._state)

    def __setstate__(self, arrays: archive.Arrays) -> None:
        self._state, self._lock = storage.from_arrays(arrays), threading.RLock()
