"""The result of every cut and every flat method."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from covey._clusters.by_linkage import CENTRE_METHODS, HALVING_METHODS, STANDARD_METHODS
from covey._clusters.by_nearest_row import as_prediction, predictor_for
from covey._clusters.clustered import FOR_ROWS, Clustered, LabelledRows, Measured, Observations
from covey._clusters.ids import matched_ids
from covey._clusters.itol import colour_strip
from covey._clusters.keywords import Words
from covey._clusters.medoids import best_rows, medoids
from covey._clusters.prediction import Predictor, Unpredictable
from covey._clusters.refining import Refining, as_outlier_factor, as_passes, as_result
from covey._clusters.silhouettes import silhouettes
from covey._data.kinds import fit_metric
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.labelled import by_row, labelled
from covey._inputs.labels import as_classes
from covey._inputs.names import checked_names, name_order, or_counting, shown
from covey._inputs.weights import as_weights
from covey._utils import result_file
from covey._utils.arguments import as_choice, as_count, require
from covey._utils.arrays import Floats, Indices, Names, Table, group_sizes, index_range
from covey._utils.files import FilePath, write_text
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool


class UnavailableError(ValueError, AttributeError):
    """For an attribute that a result cannot give, so that `hasattr` is False."""


class Clustering(Saved):
    """A division of rows into clusters.

    The methods that measure rows store no matrix. They use the result's own points and metric, or
    else ``X=`` or ``distances=``. X is measured by the result's metric if it has one, and else by
    the Euclidean distance, unless ``metric=`` is given.

    Attributes
    ----------
    labels
        Each row's cluster, from 0 to ``n_clusters - 1``, or -1 if it is unassigned.
    n_clusters
        The number of clusters.
    sizes
        The number of rows in each cluster.
    names
        The rows' names, or None if the input had none.
    classes
        After `from_labels`, the label that each cluster was given; else None.

    Examples
    --------
    >>> groups = covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2)
    >>> groups
    TreeClustering(2 clusters of 3 rows, sizes [2, 1])
    >>> groups.labels
    array([0, 0, 1])
    """

    n_clusters: int
    classes: Names | None = None
    _labels: Indices
    _predictor: Predictor
    _clustered: Clustered

    def __init__(
        self,
        labels: Indices,
        n_clusters: int,
        names: Names | None,
        predictor: Predictor,
        clustered: Clustered | None = None,
    ) -> None:
        self._labels = labels
        self.n_clusters = n_clusters
        self.names = shown(names)
        self._predictor = predictor
        self._clustered = clustered = clustered or Clustered()
        if clustered.names is None and names is not None:
            self._clustered = replace(clustered, names=names)

    @staticmethod
    def from_labels(
        labels: Table,
        X: Table | None = None,
        *,
        metric: MetricLike = "euclidean",
        weights: Table | None = None,
        method: str = "average",
        predict: str = "nearest",
    ) -> "Clustering":
        """A result from labels of any type and any source. -1 and missing ones are unassigned.

        Clusters are numbered in the labels' order, and ``classes`` keeps those. `predict` needs X,
        and goes by the nearest row. ``max_distance`` is a height under the linkage ``method``:
        single, complete, average, centroid or ward. ``predict="linkage"`` also chooses by that.

        >>> pets = covey.Clustering.from_labels(["dog", "cat", None, "dog"], [[0], [5], [9], [1]])
        >>> pets.labels, pets.classes[pets.predict([[4]])]
        (array([ 1,  0, -1,  1]), array(['cat'], dtype=object))
        """
        as_choice(method, "method", [m for m in STANDARD_METHODS if m not in HALVING_METHODS])
        given, predict = labelled(labels), as_prediction(predict)
        (classes, places), names = as_classes(given), given.names
        observations = None
        if X is None:
            if metric != "euclidean":
                raise ValueError("metric is for X; pass that too, or give both to each method")
            sizes = as_weights(weights, len(places), names)
            predictor: Predictor = Unpredictable("from_labels had no X to compare X_new with")
        else:
            points, sizes, measure = fit_metric(X, as_metric(metric), weights, for_matrix=FOR_ROWS)
            if method in CENTRE_METHODS:
                measure.require_euclidean(method, points)
            places = by_row(places, given, points.names, "labels")
            if len(places) != len(points):
                raise ValueError(f"labels has {len(places)} rows, but X has {len(points)}")
            takes_names = names is None or shown(points.names) is not None
            if takes_names or name_order(points.names, names, "", "") is not None:
                names = points.names
            observations = Observations(points.copy(), measure)
            predictor = predictor_for(predict, observations, places, method, sizes)
        clustered = Clustered.of(observations, sizes)
        result = Clustering(places, len(classes), names, predictor, clustered)
        result.classes = classes
        return result

    @property
    def labels(self) -> Indices:
        return self._labels

    @property
    def _checked_labels(self) -> Indices:
        """Kernels trust these, and the public ones may have been edited."""
        labels = checked_labels(np.asarray(self.labels), self.n_clusters, "the result")
        self._clustered.check_rows(len(labels))
        return labels

    @property
    def _names(self) -> Names | None:
        return checked_names(self.names, len(self._checked_labels))

    def _check(self) -> None:
        n = len(self._checked_labels)
        checked_names(self.names, n)
        most = max(n, self._predictor.n_clusters)
        require(0 <= self.n_clusters <= most, "there are too many clusters")
        require(self.classes is None or len(self.classes) == self.n_clusters, "classes is damaged")

    @property
    def sizes(self) -> Indices:
        return group_sizes(self.labels, self.n_clusters)

    def members(self, label: int) -> Indices:
        """The positions of the rows in a cluster; -1 gives the unassigned rows.

        ``names[members(label)]`` are their names.

        >>> covey.agglomerate([[0], [10], [1]]).cut(n_clusters=2).members(0)
        array([0, 2])
        """
        label = as_count(label, "label", least=-1, most=self.n_clusters - 1)
        return np.flatnonzero(self.labels == label)

    @property
    def centers(self) -> Floats:
        """Each cluster's weighted mean, in the columns of X. Gaps are skipped.

        For places it is the place above the mean of their vectors.

        >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).centers
        array([[ 0.5],
               [10. ]])
        """
        if (own := self._own_centers()) is not None:
            return own
        labels, kept = self._checked_labels, self._clustered
        means = self._predictor.cluster_means
        if kept.points is not None and kept.measure is not None:
            if not kept.points.are_numbers:
                raise UnavailableError("only a table of numbers has centers; use medoids()")
            means = kept.measure.means(
                kept.points, labels, self.n_clusters, kept.sizes(len(labels))
            )
        if means is None or len(means) != self.n_clusters:
            raise UnavailableError(
                "this result keeps no points, and so has no centers; use "
                "Clustering.from_labels(result.labels, X).centers"
            )
        return np.where(self.sizes[:, None] > 0, means.floats, np.nan)

    @centers.setter
    def centers(self, centers: Floats) -> None:
        self._assign_centers(centers)

    def _own_centers(self) -> Floats | None:
        """Those by which it predicts, if they are not just the means of its rows."""
        return self._predictor.centers

    def _assign_centers(self, centers: Floats) -> None:
        raise AttributeError(
            "centers are the means of this result's clusters, and cannot be assigned; to predict "
            "by others under a metric, use "
            "Clustering.from_labels(range(len(centers)), centers, metric=metric)"
        )

    def _computed(self) -> "Clustering":
        """With its rows' labels, names and weights in memory."""
        return self

    def _measured(
        self, X: Table | None, distances: Table | None, metric: MetricLike | None, pool: ThreadPool
    ) -> Measured:
        labels, names, kept = self._rows_by_name()
        n = len(labels)
        dataset = kept.dataset(X, distances, metric, names, n, pool)
        return Measured(dataset, labels, self.n_clusters, kept.sizes(n), pool)

    def medoids(
        self,
        *,
        X: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Indices:
        """For each cluster, the position of the row with the least summed, weighted distance to it.

        Of equals it is the first. A cluster with no rows gets -1.

        >>> covey.agglomerate([[0], [1], [3], [10]]).cut(n_clusters=2).medoids()
        array([1, 3])
        """
        with ThreadPool(n_jobs, progress) as pool:
            return medoids(self._measured(X, distances, metric, pool))

    def representatives(
        self,
        count: int,
        *,
        X: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> list[Indices]:
        """For each cluster, the positions of up to ``count`` rows: its medoid, and the next best.

        >>> covey.agglomerate([[0], [1], [3], [10]]).cut(n_clusters=2).representatives(2)
        [array([1, 0]), array([3])]
        """
        count = as_count(count, "count")
        with ThreadPool(n_jobs, progress) as pool:
            return best_rows(self._measured(X, distances, metric, pool), count)

    def silhouettes(
        self,
        *,
        X: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Floats:
        """For each row, from -1 to 1, how much nearer it is to its own cluster than to the next.

        As in scikit-learn, a row alone gets 0. Unassigned rows get NaN, and take no part.

        >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).silhouettes().round(2)
        array([0.9 , 0.89, 0.  ])
        """
        with ThreadPool(n_jobs, progress) as pool:
            return silhouettes(self._measured(X, distances, metric, pool))

    def to_frame(
        self,
        *,
        medoid: bool = True,
        silhouette: bool = False,
        X: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """A pandas frame, by the rows' names, of their ``cluster`` and its ``size`` and ``medoid``.

        The medoid is given by name, and ``medoid=False`` leaves it out, so that no points are
        needed. An unassigned row has the size 0 and no medoid. A result of `from_labels`
        adds each row's ``class``.

        >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).to_frame()
           cluster  size  medoid
        0        0     2       0
        1        0     2       0
        2        1     1       2
        """
        from covey._clusters.frame import as_frame  # which needs an extra

        whole = self._computed()
        with ThreadPool(n_jobs, progress) as pool:
            rows = whole._measured(X, distances, metric, pool) if medoid or silhouette else None
            typical = medoids(rows) if rows and medoid else None
            widths = silhouettes(rows) if rows and silhouette else None
        labels = rows.labels if rows else whole._checked_labels
        names = or_counting(checked_names(whole.names, len(labels)), whole._clustered.names)
        return as_frame(labels, names, self.classes, typical, widths)

    def to_itol(self, path: FilePath) -> None:
        """Write the clusters as a colour strip for iTOL, to drop on the tree's Newick text.

        >>> import pathlib
        >>> covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2).to_itol("strip.txt")
        >>> pathlib.Path("strip.txt").read_text().splitlines()[-1].split()
        ['2', '#e69f00', '1']
        """
        labels, names, _ = self._rows_by_name()
        write_text(path, colour_strip(labels, self.n_clusters, names, self.classes))

    def describe(self, table: Table | None = None, *, top: int = 5) -> Any:
        """A pandas frame of the ``top`` columns that set each cluster apart from all other rows.

        ``table`` has a row for each of the result's, and any columns; by default it is the rows
        that were clustered. ``inside`` and ``elsewhere`` are a column's means, or the shares of its
        ``category``. ``effect``, from -1 to 1, is the correlation of the value with being in the
        cluster, were half of the rows in it.

        >>> cut = covey.agglomerate([[0, 5], [1, 6], [10, 6], [11, 5]]).cut(n_clusters=2)
        >>> cut.describe(top=1).round(2)
           cluster  column category  inside  elsewhere  effect
        0        0       0     None     0.5       10.5    -1.0
        1        1       0     None    10.5        0.5     1.0
        """
        from covey._clusters.describing import described  # which needs an extra

        return described(self._rows_by_name(), self.n_clusters, table, as_count(top, "top"))

    def keywords(self, texts: Any, *, top: int = 10) -> list[list[str]]:
        """For each cluster, up to ``top`` words that its texts use more than the others do.

        ``texts`` has a text for each row, or is a tuple (counts, vocabulary): a table of each row's
        counts, and the word of each column. The ranking is by class-based TF-IDF.

        >>> cut = covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2)
        >>> cut.keywords(["The cat naps.", "The cat eats.", "The market fell."], top=1)
        [['cat'], ['fell']]
        """
        words = Words.of(texts, rows := self._rows_by_name())
        return words.keywords(rows.labels, self.n_clusters, as_count(top, "top"))

    def ids_like(self, previous: "Clustering", ids: Table | None = None) -> Indices:
        """For each cluster an id: that of an earlier run's, so that most rows keep theirs.

        ``ids`` are the earlier clusters' ids, by default their labels. Rows are matched by name,
        and either run may have rows that the other lacks. A cluster that has no match gets an id
        above all of ``ids``.

        >>> before = covey.Clustering.from_labels([0, 0, 1, 1, 1])
        >>> covey.Clustering.from_labels([2, 2, 0, 0, 1]).ids_like(before, ids=[10, 20])
        array([20, 21, 10])
        """
        if not isinstance(previous, Clustering):
            raise TypeError(
                "previous must be a Clustering: one of a taxonomy's levels, or for plain labels, "
                "Clustering.from_labels(labels)"
            )
        ours, theirs = self._rows_by_name(), previous._rows_by_name()
        return matched_ids(ours, self.n_clusters, theirs, previous.n_clusters, ids)

    def _rows_by_name(self) -> LabelledRows:
        whole = self._computed()
        labels = whole._checked_labels
        return LabelledRows(labels, checked_names(whole.names, len(labels)), whole._clustered)

    def refine(
        self,
        X: Table | None = None,
        *,
        passes: int | None = None,
        outlier_factor: float | None = None,
        weights: Table | None = None,
        distances: Table | None = None,
        metric: MetricLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Tighter clusters under the same labels, in which every row is with its nearest centre.

        If the metric has centres, this is Lloyd's iteration for k-means, and gives a
        `CentroidClustering`. Otherwise, and on ``distances``, it swaps medoids for as long as that
        lowers the summed distance (Schubert and Rousseeuw, 2021), and gives an
        `ExemplarClustering`. With no X, if every row is unassigned, it gives a copy.

        Parameters
        ----------
        X, distances, metric
            The rows, if the result does not keep them. For centres, X may be batches that can be
            read repeatedly, or a Dask array. If the result keeps its rows, X may then be others.
        passes
            How often the centres move, or each row is tried as a medoid, at most. By default it
            goes on until nothing changes.
        outlier_factor
            A row that is farther than this many radii from its centre gets -1, and does not move
            the centre. Unless ``passes`` is given, the radii are those after the first pass.
        weights
            For a table, each row's count. By default they are the result's own.

        Examples
        --------
        >>> rough = covey.Clustering.from_labels([0, 0, 0, 1], [[0], [1], [9], [10]])
        >>> rough.refine().labels
        array([0, 0, 1, 1])
        """
        options = as_passes(passes), as_outlier_factor(outlier_factor)
        if X is None and self._computed()._checked_labels.max() < 0:
            return copy.deepcopy(self)
        with ThreadPool(n_jobs, progress) as pool:
            refining = Refining(self._rows_by_name(), self.n_clusters, *options, pool)
            return self._with_classes(as_result(refining.run(X, distances, metric, weights)))

    def _with_classes(self, refined: "Clustering") -> "Clustering":
        refined.classes = self.classes
        return refined

    def predict(
        self,
        X_new: Table,
        *,
        max_distance: float | None = None,
        return_distance: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The cluster of each new point's nearest row, exemplar or centre.

        A frame's columns are matched by name. A point gets -1 if it is farther than
        ``max_distance``: in a cut, by the height at which it would join that cluster, and else by
        its distance to the exemplar or the centre. ``return_distance=True`` gives the labels and
        those distances.

        >>> groups = covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2)
        >>> groups.predict([[9], [2], [50]], max_distance=3)
        array([ 1,  0, -1])
        """
        with ThreadPool(n_jobs, progress) as pool:
            if max_distance is None and not return_distance:
                return self._predict(X_new, pool)
            placed = self._present_predictor.within(X_new, max_distance, pool)
        return tuple(placed) if return_distance else placed.labels

    @property
    def _present_predictor(self) -> Predictor:
        """As the public attributes have it, which may have been edited."""
        return self._predictor

    def _predict(self, X: Table, pool: ThreadPool) -> Indices:
        return self._present_predictor(X, pool)

    def _without_points(self, pool: ThreadPool) -> Self:
        slim = copy.copy(self)
        slim._predictor = self._predictor.without_points(pool)
        measure = getattr(slim._predictor, "measure", self._clustered.measure)
        slim._clustered = replace(self._clustered, points=None, measure=measure)
        return slim

    def save(self, path: FilePath, *, points: bool = True) -> None:
        """Write the result to a file of plain arrays, atomically, for `covey.load`.

        With ``points=False`` it keeps the labels, and of the points only what `predict` needs: the
        centres or the exemplars. A cut needs `refine` first, or ``predict="linkage"`` and a linkage
        that has centres.

        >>> cut = covey.agglomerate([[0], [1], [10]]).cut(n_clusters=2, predict="linkage")
        >>> cut.save("cut.npz", points=False)
        """
        kept = copy.copy(self._computed())
        kept.names = None if kept.names is None else kept._names
        with ThreadPool() as pool:
            kept = kept if points else kept._without_points(pool)
        result_file.save(kept, path, not points)

    def __repr__(self) -> str:
        sizes = self.sizes
        listed = ", ".join(map(str, sizes[:8])) + (", ..." if len(sizes) > 8 else "")
        left_out = len(self.labels) - sizes.sum()
        return (
            f"{type(self).__name__}({self.n_clusters} cluster{'s' * (self.n_clusters != 1)} of "
            f"{len(self.labels)} rows, sizes [{listed}]"
            + (f", {left_out} unassigned)" if left_out else ")")
        )


def checked_labels(labels: NDArray[Any], n_clusters: int, argument: str) -> Indices:
    is_list = labels.ndim == 1 and labels.dtype == np.intp and len(labels)
    if not (is_list and -1 <= labels.min() <= labels.max() < n_clusters):
        raise ValueError(
            f"{argument} must have a row of labels from -1 to n_clusters - 1, {n_clusters - 1}"
        )
    return labels


def labels_by_row(
    clustering: Clustering, n: int, names: Names | None, argument: str
) -> tuple[Indices, Indices]:
    """A result's labels for the n rows with these names, and its own place for each."""
    clustering = clustering._computed()
    labels = np.asarray(clustering.labels)
    if labels.shape != (n,):
        raise ValueError(f"{argument} has {labels.size} rows, shape {labels.shape}, not {n}")
    own = clustering._clustered.names_for(checked_names(clustering.names, n), names)
    order = name_order(names, own, argument, "rows", "any")
    return (labels, index_range(n)) if order is None else (labels[order], order)
