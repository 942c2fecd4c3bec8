"""Taxonomy, and the call that makes one."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from covey._clusters.batches import as_blocks
from covey._clusters.clustered import Clustered, LabelledRows
from covey._clusters.clustering import Clustering
from covey._clusters.keywords import Words
from covey._clusters.sources import Source
from covey._data.moments import on_sphere
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs import lookalikes
from covey._inputs.names import checked_names, or_counting, shown
from covey._taxonomy.fitting import as_levels, fitted, limit_for
from covey._taxonomy.nested import Level, NestedCentres
from covey._taxonomy.prices import Prices
from covey._taxonomy.updating import updated
from covey._utils import result_file
from covey._utils.arguments import as_count, as_real, require
from covey._utils.arrays import Floats, Indices, Names, Table, group_sizes, index_range
from covey._utils.files import FilePath
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool

_FOR_MATRIX = "A taxonomy needs points. " + lookalikes.matrix_advice("agglomerate")


class Taxonomy(Saved):
    """Nested clusters at a few sizes, which take new rows under the same ids. See `taxonomy`.

    Attributes
    ----------
    levels
        A `Clustering` for each level, coarsest first, whose ``centers`` are the taxonomy's.
    labels
        Each row's cluster at each level, or -1 at all of them for an outlier. It is read-only.
    parents
        For each level but the first, each cluster's parent in the level above.
    born
        For each level, the ids that the last `update` made.
    names
        The rows' names, or None if the input had none.

    Examples
    --------
    >>> topics = covey.taxonomy([[0], [0], [0], [2], [2], [50]], (2, 3))
    >>> topics
    Taxonomy(2, 3 clusters of 6 rows)
    >>> topics.parents
    [array([0, 0, 1])]
    """

    _centres: NestedCentres
    _prices: Prices
    _leaves: Indices
    # By level, the clusters that there were before the last update.
    _counts_before: Indices
    _clustered: Clustered

    _unsaved = ("labels",)

    def __init__(
        self,
        centres: NestedCentres,
        prices: Prices,
        leaves: Indices,
        counts_before: Indices,
        clustered: Clustered,
    ) -> None:
        self._centres, self._prices, self._leaves = centres, prices, leaves
        self._counts_before, self._clustered = counts_before, clustered
        self.names = shown(clustered.names)

    def _check(self) -> None:
        counts, leaves = self._centres.counts, self._leaves
        shapes = {counts.shape, self._counts_before.shape, self._prices.savings.shape}
        require(len(shapes) == 1 and self._counts_before.min() >= 0, "the levels are damaged")
        is_inside = np.all((leaves >= -1) & (leaves < counts[-1]))
        require(leaves.ndim == 1 and is_inside, "the labels are damaged")
        self._clustered.check_rows(len(leaves))
        checked_names(self.names, len(leaves))

    def _paths_to(self, leaves: Indices) -> Indices:
        """Each level's labels lie together."""
        labels = self._centres.paths.T.take(leaves, axis=1)
        labels[:, leaves < 0] = -1
        return labels.T

    @cached_property
    def labels(self) -> Indices:
        labels = self._paths_to(self._leaves)
        labels.flags.writeable = False
        return labels

    @property
    def _names(self) -> Names | None:
        return checked_names(self.names, len(self._leaves))

    @property
    def levels(self) -> list[Clustering]:
        about = zip(self.labels.T, self._centres.counts.tolist(), strict=True)
        return [
            Clustering(labels, count, self._names, Level(self._centres, depth), self._clustered)
            for depth, (labels, count) in enumerate(about)
        ]

    @property
    def parents(self) -> list[Indices]:
        return self._centres.parents

    @property
    def born(self) -> list[Indices]:
        counts = zip(self._counts_before.tolist(), self._centres.counts.tolist(), strict=True)
        return [index_range(now)[before:] for before, now in counts]

    def predict(
        self,
        X_new: Table,
        *,
        max_distance: float | None = None,
        return_distance: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each new row's cluster at each level. Nothing in the taxonomy changes.

        A row gets -1 at every level if it is farther from its leaf's centre than ``max_distance``,
        or than the limit that ``outliers`` set. ``return_distance=True`` gives the labels and those
        distances.

        >>> covey.taxonomy([[0], [0], [0], [2], [2], [50]], (2, 3)).predict([[3], [40]])
        array([[0, 1],
               [1, 2]])
        """
        with ThreadPool(n_jobs, progress) as pool:
            if max_distance is None and not return_distance:
                return self._paths_to(self._centres(X_new, pool))
            leaves, distances = self._centres.within(X_new, max_distance, pool)
        return (self._paths_to(leaves), distances) if return_distance else self._paths_to(leaves)

    def _fits(self, X: Table, n_jobs: int | None) -> tuple[Indices, Floats]:
        """Each row's labels; and from 0 to 1, how near it is to its leaf's centre."""
        centres = self._centres
        with ThreadPool(n_jobs) as pool:
            leaves, squares = centres.placed(as_blocks(X, None, centres.reading), pool, True)
        variances = centres.leaves.variances
        if centres.reading.scales_rows:  # around the centre, which is not the mean
            variances = variances + on_sphere(centres.leaves.means)[1] ** 2
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            fits = np.exp(-np.where(squares > 0, squares / variances[leaves], 0) / 2)
        return self._paths_to(leaves), np.where(leaves < 0, 0, fits)

    def update(
        self,
        X_new: Table,
        *,
        weights: Table | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> "Taxonomy":
        """A new taxonomy that has taken in these rows, and whose ``labels`` are theirs.

        It needs none of the old rows. Every id keeps its meaning and its parent, and each centre
        becomes the mean of its old and new rows. Rows that form a group of their own get new ids
        after the old, at each level where they fit no old cluster, and ``born`` lists those. A
        stray row, over five radii from its leaf, moves no centre.

        >>> topics = covey.taxonomy([[0], [1], [10], [11]], 2)
        >>> later = topics.update([[1], [50], [51], [50], [51], [50]])
        >>> later.labels[:, 0], later.born
        (array([0, 2, 2, 2, 2, 2]), [array([2])])
        """
        old = self._centres
        with ThreadPool(n_jobs, progress) as pool:
            source = Source.of(X_new, old.measure, weights, name="X_new")
            centres, leaves = updated(old, self._prices, blocks := source.blocks(old.reading), pool)
        return Taxonomy(centres, self._prices, leaves, old.counts, source.clustered(blocks, True))

    def keywords(self, texts: Any, *, top: int = 10) -> list[list[list[str]]]:
        """For each level and each cluster, up to ``top`` words that set it apart from its siblings.

        So children do not repeat their parent. ``texts`` is as for `Clustering.keywords`, with a
        text for each row of ``labels``.

        >>> texts = ["cat pet", "cat pet", "dog pet", "bank"]
        >>> covey.taxonomy([[0], [0], [2], [50]], (2, 3)).keywords(texts, top=1)
        [[['pet'], ['bank']], [['cat'], ['dog'], ['bank']]]
        """
        top, rows = as_count(top, "top"), LabelledRows(self._leaves, self._names, self._clustered)
        words, counts = Words.of(texts, rows), self._centres.counts.tolist()
        return words.by_level(list(self.labels.T), counts, self.parents, top)

    def to_frame(self) -> Any:
        """A pandas frame of ``labels``, by the rows' names.

        >>> covey.taxonomy([[0], [0], [2], [50]], (2, 3)).to_frame()
           level_0  level_1
        0        0        0
        1        0        0
        2        0        1
        3        1        2
        """
        from covey._clusters.frame import as_table  # which needs an extra

        columns = {f"level_{depth}": labels for depth, labels in enumerate(self.labels.T)}
        return as_table(columns, or_counting(self._names, self._clustered.names))

    def to_dict(self, keywords: Sequence[Sequence[Any]] | None = None) -> dict[str, Any]:
        """The clusters as nested dicts, ready for `json.dump`.

        The root has the rows' ``size``, their ``outliers`` and its ``children``. A cluster has its
        ``level``, ``id``, ``size`` among the rows, ``weight`` over all updates, and ``children``.
        Given what `keywords` returned, it also has its ``keywords``.

        >>> covey.taxonomy([[0], [0], [50]], 2).to_dict()["children"][0]
        {'level': 0, 'id': 0, 'size': 2, 'weight': 2.0, 'children': []}
        """
        counts = self._centres.counts.tolist()
        if keywords is not None and [len(level) for level in keywords] != counts:
            raise ValueError(f"keywords must have a list for each level, of the lengths {counts}")
        n_outliers = int(np.count_nonzero(self._leaves < 0))
        above: list[dict[str, Any]] = [
            {"size": len(self._leaves), "outliers": n_outliers, "children": []}
        ]
        root = above[0]
        for depth, parents in enumerate([np.zeros(counts[0], np.intp), *self.parents]):
            sizes = group_sizes(self.labels[:, depth], counts[depth]).tolist()
            weights = self._centres.moments[depth].weights.tolist()
            level: list[dict[str, Any]] = []
            for at, parent in enumerate(parents.tolist()):
                node = {"level": depth, "id": at, "size": sizes[at], "weight": weights[at]}
                words = {} if keywords is None else {"keywords": keywords[depth][at]}
                level.append(node | words | {"children": []})
                above[parent]["children"].append(level[-1])
            above = level
        return root

    def _without_points(self) -> "Taxonomy":
        slim = copy.copy(self)
        slim._clustered = replace(self._clustered, points=None)
        return slim

    def save(self, path: FilePath, *, points: bool = True) -> None:
        """Write it to a file of plain arrays, atomically, for `covey.load`.

        With ``points=False`` it keeps the labels and the centres, which are all that `predict` and
        `update` need.

        >>> covey.taxonomy([[0], [1], [10]], 2).save("topics.npz", points=False)
        """
        kept = copy.copy(self) if points else self._without_points()
        kept.names = self._names
        result_file.save(kept, path, not points)

    def __repr__(self) -> str:
        counts, n = self._centres.counts.tolist(), len(self._leaves)
        n_outliers = np.count_nonzero(self._leaves < 0)
        return (
            f"Taxonomy({', '.join(map(str, counts))} cluster{'s' * (counts != [1])} of {n} "
            f"row{'s' * (n != 1)}" + (f", {n_outliers} unassigned)" if n_outliers else ")")
        )


def taxonomy(
    X: Table,
    levels: int | Sequence[int] | None = None,
    *,
    metric: MetricLike = "euclidean",
    weights: Table | None = None,
    outliers: float = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Taxonomy:
    """Nested clusters that together lower the squared distances to their centres, at all levels.

    Parameters
    ----------
    X
        A table, sparse rows, a memory map or a Dask array; or batches that can be read repeatedly:
        tables, or tuples (table, weights).
    levels
        The number of clusters at each level, coarsest first, or one number. By default there are
        about ten at the top, and five times as many at each step, until a leaf has 50 to 250 rows
        or there are 10,000 leaves.
    metric
        One that has centres: "euclidean", "cosine", "seuclidean", "great_circle" and their kin.
    weights
        For a table, each row's count.
    outliers
        The share of the rows, those farthest from their leaves' centres, that get -1 at every
        level. `Taxonomy.predict` keeps that limit.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> covey.taxonomy([[0], [0], [2], [50]], (2, 3)).labels
    array([[0, 0],
           [0, 0],
           [0, 1],
           [1, 2]])
    """
    counts, share = as_levels(levels), as_real(outliers, "outliers", least=0, below=1)
    source = Source.of(X, as_metric(metric), weights, _FOR_MATRIX)
    if not source.has_centres:
        cause = (
            "rows with gaps have"
            if source.measure.has_centres
            else f"{source.measure.metric.name} has"
        )
        raise ValueError(
            f"a taxonomy needs centres, and {cause} none; for nested clusters, cut one tree of "
            "agglomerate several times, and for tight ones, refine() a cut"
        )
    with ThreadPool(n_jobs, progress) as pool:
        blocks = source.blocks(source.reading)
        with pool.part(0.9):
            centres, prices, leaves = fitted(blocks, source.reading, counts, pool)
        if share:
            squares = centres.placed(blocks, pool, measures=True).distances
            centres = replace(centres, limit=limit_for(share, squares, blocks.weights))
            leaves[squares > centres.limit] = -1
    return Taxonomy(centres, prices, leaves, centres.counts, source.clustered(blocks, True))
