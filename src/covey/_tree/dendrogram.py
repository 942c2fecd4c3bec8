"""Dendrogram: the tree of merges, and everything that can be asked of it."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from covey._clusters.by_density import ByReachability, Limited
from covey._clusters.by_linkage import (
    CENTRE_METHODS,
    HALVING_METHODS,
    STANDARD_METHODS,
)
from covey._clusters.by_nearest_row import as_prediction, predictor_for
from covey._clusters.clustered import FOR_ROWS, Clustered, Observations
from covey._clusters.prediction import Predictor, Unpredictable
from covey._data.dataset import Dataset
from covey._data.kinds import fit_metric
from covey._data.precomputed import dataset_of_rows
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._distance.pairwise import PairwiseDistances, fill
from covey._inputs.labelled import by_row, labelled
from covey._inputs.names import (
    checked_names,
    columns_as_rows,
    listed_names,
    name_order,
    names_to_match,
    or_counting,
    shown,
)
from covey._inputs.weights import as_weights
from covey._linkage.methods import METHODS, OTHER_NAMES
from covey._neighbors.cores import Density
from covey._tree import cuts, hclust, stopped
from covey._tree.comparison import MAX_THREADS, Comparison
from covey._tree.dynamic import Overrides
from covey._tree.ordering import optimal_flips
from covey._tree.pam import PamOptions
from covey._tree.recipe import Recipe, known_recipe
from covey._tree.rules import ByCount, ByLimits, ByWidestGap, Dynamic, Leaves, Persistent, Rule
from covey._tree.scores import score_cuts
from covey._tree.shape import Shape, as_linkage_matrix
from covey._tree.support import Support, by_merge, support
from covey._tree.tree_clustering import CutClusters, Origin
from covey._tree.walks import TreeDistances, correlation, newick
from covey._utils import result_file
from covey._utils.arguments import as_choice, as_count, as_real, the_one_given
from covey._utils.arrays import Floats, Indices, Names, Table, index_range, ones_for_none
from covey._utils.files import FilePath
from covey._utils.memory import Budget
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool
from covey._utils.threads import thread_count

_USUAL_COUNTS = range(2, 21)


class TreeClustering(CutClusters):
    """The clusters of a cut. ``height`` is the level of a line that shows the cut, or None.

    >>> covey.agglomerate([[0], [1], [4]], "single").cut(n_clusters=2).height
    2.0
    """

    @property
    def dendrogram(self) -> "Dendrogram":
        """The tree above the cut, in which leaf i is cluster i. Unassigned rows are left out.

        A cluster that is no branch, as a dynamic cut can give, hangs where its middle leaf does.

        >>> covey.agglomerate([[0], [1], [5], [20]], "single").cut(n_clusters=3).dendrogram
        Dendrogram(3 leaves, single linkage, height 15)
        """
        Z, origin = self._merges_above()
        method = None if origin.recipe is None else origin.recipe.name
        return Dendrogram(Z, None, method, None, max_height=origin.max_height)

    @property
    def tree(self) -> "Dendrogram":
        """The whole tree that was cut, which can be cut again.

        >>> covey.hdbscan([[0], [1], [2], [10], [11], [12]], 3).tree.cut(n_clusters=1)
        TreeClustering(1 cluster of 6 rows, sizes [6])
        """
        origin, kept, names = self._tree_and_labels()[0], self._clustered, self._names
        if origin.rows is not None:
            kept, names = kept.take(origin.rows), None if names is None else names[origin.rows]
        shape, recipe, observations = origin.shape, origin.recipe, None
        if kept.points is not None and kept.measure is not None:
            observations = Observations(kept.points, kept.measure)
        Z = np.column_stack([shape.children, shape.heights, shape.counts[shape.n :]])
        method = None if recipe is None else recipe.name
        tree = Dendrogram(
            Z, kept.names, method, observations, kept.weights, origin.max_height, recipe
        )
        tree.names, tree._last_shape = shown(names), shape
        return tree


class Dendrogram(Saved):
    """A hierarchy of clusters, from `agglomerate` or `Dendrogram.from_linkage`.

    A tree keeps a copy of its points, or refers to their read-only memory map, and never keeps a
    matrix. If it was built from a matrix, methods that need distances take them again as
    ``distances=``, square or condensed.

    Attributes
    ----------
    linkage_matrix
        SciPy's Z: a row for each merge, with its two clusters, its height and its number of leaves.
    n_leaves
        The number of rows that were clustered.
    names
        The rows' names, or None.
    method
        The linkage's name, or None if it is not known.
    max_height
        The height at which `agglomerate` was told to stop, or None.

    Examples
    --------
    >>> covey.agglomerate([[0], [1], [5]], "single")
    Dendrogram(3 leaves, single linkage, height 4)
    """

    n_leaves: int
    method: str | None
    max_height: float | None
    _first_names: Names | None
    _observations: Observations | None
    _weights: Floats | None
    _recipe: Recipe | None
    # How its cuts predict by default. Trees of formats before 7 go on as they did, by linkage.
    _predict: str = "nearest"
    _last_shape: Shape | None = None
    _unsaved = ("_last_shape",)

    def __init__(
        self,
        linkage_matrix: Floats,
        names: Names | None,
        method: str | None,
        observations: Observations | None,
        weights: Floats | None = None,
        max_height: float | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self.linkage_matrix = linkage_matrix
        self.names = shown(names)
        # The rows' own names, which a frame still has when the leaves have been given others.
        self._first_names = names
        self.method = method
        self.n_leaves = len(linkage_matrix) + 1
        self.max_height = max_height
        self._observations = observations
        self._weights = weights
        self._recipe = recipe

    def _check(self) -> None:
        n = self._shape.n
        checked_names(self.names, n)
        checked_names(self._first_names, n)
        as_weights(self._weights, n, None)
        if self._recipe is not None:
            self._recipe.check_rows(n)

    @classmethod
    def from_linkage(
        cls,
        Z: Table,
        *,
        X: Table | None = None,
        metric: MetricLike = "euclidean",
        method: str | None = None,
        names: Sequence[Any] | Table | None = None,
    ) -> "Dendrogram":
        """A tree from SciPy's linkage matrix, which is checked.

        ``predict`` needs X. ``max_distance``, ``stability`` and ``support`` need the method too.
        If ``names`` are those of X in another order, its rows are matched to them.

        >>> covey.Dendrogram.from_linkage([[0, 1, 2.5, 2]], names=["a", "b"]).to_newick()
        '(a:2.5,b:2.5);'
        """
        Z, shape = as_linkage_matrix(Z)
        known = listed_names(names)
        if method is not None:
            as_choice(method, "method", STANDARD_METHODS, equals=OTHER_NAMES)
        points = observations = None
        if X is not None:
            points, _, measure = fit_metric(X, as_metric(metric), for_matrix=FOR_ROWS)
            # A list that names the leaves by X's own names says which row each is.
            order = columns_as_rows(known, points.names) if labelled(names).names is None else None
            points = points if order is None else points.take(order)
            if method in CENTRE_METHODS:
                measure.require_euclidean(method, points)
            observations = Observations(points.copy(), measure)
        for argument, rows in (("X", points), ("names", known)):
            if rows is not None and len(rows) != len(Z) + 1:
                raise ValueError(f"Z has {len(Z) + 1} leaves, but {argument} has {len(rows)} rows")
        recipe = None if method is None else Recipe.of(METHODS[method])
        tree = cls(Z, None if points is None else points.names, method, observations, recipe=recipe)
        tree._last_shape = shape
        if known is not None:
            tree.names = by_row(known, labelled(names), tree._first_names, "names")
        return tree

    @classmethod
    def from_hclust(
        cls,
        merge: Table | Mapping[str, Any],
        height: Table | None = None,
        order: Table | None = None,
        labels: Sequence[Any] | None = None,
        *,
        X: Table | None = None,
        metric: MetricLike = "euclidean",
        method: str | None = None,
    ) -> "Dendrogram":
        """A tree from the parts of R's ``hclust``, or from a dict of them. See `from_linkage`.

        >>> covey.Dendrogram.from_hclust([[-1, -2]], [2.5], [2, 1], ["a", "b"]).to_newick()
        '(b:2.5,a:2.5);'
        """
        given = {"merge": merge, "height": height, "order": order, "labels": labels}
        *parts, names = hclust.parts_of(merge if isinstance(merge, Mapping) else given)
        Z = hclust.linkage_of(*parts)
        return cls.from_linkage(Z, X=X, metric=metric, method=method, names=names)

    @property
    def _shape(self) -> Shape:
        """Kernels trust this, so each use checks the public attributes, which may be edited."""
        shape = self._last_shape = Shape.of(self.linkage_matrix, "linkage_matrix", self._last_shape)
        kept = self._weights if self._observations is None else self._observations.points
        for count in (self.n_leaves, shape.n if kept is None else len(kept)):
            if count != shape.n:
                raise ValueError(
                    f"linkage_matrix has {shape.n} leaves, but the tree's n_leaves or rows number "
                    f"{count}; make another tree with Dendrogram.from_linkage"
                )
        return shape

    @property
    def _names(self) -> Names | None:
        return checked_names(self.names, self.n_leaves)

    def _names_for(self, theirs: Names | None) -> Names | None:
        return names_to_match(self._names, self._first_names, theirs)

    def __repr__(self) -> str:
        method = f"{self.method} linkage, " if self.method else ""
        height = self.linkage_matrix[:, 2].max(initial=0)
        return f"Dendrogram({self.n_leaves} leaves, {method}height {height:.4g})"

    def _dataset(self, distances: Table | None, pool: ThreadPool) -> Dataset:
        if distances is not None:
            return dataset_of_rows(distances, "distances", self.n_leaves, self._names_for, pool)
        if self._observations is None:
            raise ValueError("this tree has no points, and keeps no matrix; pass distances=")
        return self._observations.dataset(pool)

    def _whole_shape(self, what: str) -> Shape:
        """For what needs every merge."""
        if (height := stopped.stopping_height(shape := self._shape, self.max_height)) is not None:
            stopped.refuse(what, height)
        return shape

    def _clustering(
        self, shape: Shape, cut: cuts.Cut, rule: Rule, predict: str | None = None
    ) -> TreeClustering:
        predict = as_prediction(self._predict if predict is None else predict)
        predictor: Predictor = Unpredictable("the tree has no points to compare X_new with")
        if self._observations is not None and (density := self._density) is not None:
            rows = self._observations, cut.labels, self._weights
            predictor = ByReachability(*rows, density, predict == "nearest")
        elif self._observations is not None:
            depths = shape.depths if self.method in HALVING_METHODS else None
            about = cut.labels, self.method, self._weights, depths
            predictor = predictor_for(predict, self._observations, *about)
        clustered = Clustered.of(self._observations, self._weights, self._first_names)
        origin = Origin(shape, rule, self._recipe, self.max_height)
        return TreeClustering(cut, self._names, predictor, clustered, origin)

    def _cut_by(
        self,
        shape: Shape,
        rule: Rule,
        predict: str | None,
        pool: ThreadPool,
        distances: Table | None = None,
    ) -> TreeClustering:
        def pairs() -> PairwiseDistances:
            return self._dataset(distances, pool).remembering(Budget.of(None)).pairs()

        with pool:
            leaves = Leaves(pairs, self._weights, self._cores)
            cut = rule.cut(shape, self.max_height, leaves, pool)
        return self._clustering(shape, cut, rule, predict)

    def _persistent_cut(self, rule: Persistent, predict: str | None = None) -> TreeClustering:
        shape = self._whole_shape("a cluster's persistence")
        choice = rule.choose(shape, self._weights, self._cores)
        result = self._clustering(
            shape, cuts.Cut(choice.labels.copy(), len(choice.chosen)), rule, predict
        )
        result._last_choice = choice
        if self._observations is not None and self.method == "single":
            result._predictor = Limited(result._predictor, choice.limits)
        return result

    @property
    def _density(self) -> Density | None:
        return None if self._recipe is None else self._recipe.density

    @property
    def _cores(self) -> Floats | None:
        return None if self._recipe is None else self._recipe.cores(self.n_leaves)

    @property
    def core_distances(self) -> Floats | None:
        """Under ``min_samples``, the distance within which each row has that many; else None.

        It is inf if it is above ``max_height``.

        >>> covey.agglomerate([[0], [1], [5]], "single", min_samples=2).core_distances
        array([1., 1., 4.])
        """
        return None if self._density is None else self._density.cores_of(self._shape.n).copy()

    @property
    def recall(self) -> float:
        """The share of each row's 15 nearest that the search found, on average; or of its pairs
        within a low ``max_height``. It is measured on a sample, and is 1 for an exact tree.

        >>> covey.agglomerate([[0], [9], [1]], recall=0.9).recall
        1.0
        """
        return 1.0 if self._recipe is None else self._recipe.reached

    @property
    def leaves(self) -> Indices:
        """The rows in the order in which they are drawn.

        >>> covey.agglomerate([[0], [9], [1]]).leaves
        array([1, 0, 2])
        """
        return self._shape.leaves.copy()

    def cut(
        self,
        *,
        n_clusters: int | None = None,
        height: float | None = None,
        branch_length: float | None = None,
        min_size: int = 1,
        max_size: int | None = None,
        count_small: bool = True,
        predict: str | None = None,
    ) -> TreeClustering:
        """Flat clusters, numbered by their first row, by one of three rules or by ``max_size``.

        Parameters
        ----------
        n_clusters
            Undo the last ``n_clusters - 1`` merges.
        height
            Keep each subtree whose merges are all at or below this; inf keeps every merge that was
            made. A cut that would need merges above the tree's ``max_height`` is an error.
        branch_length
            Cut every branch that is longer, a leaf's own too.
        min_size
            Clusters with fewer rows get the label -1.
        max_size
            Split any cluster of more rows, down the tree. Not with ``n_clusters``.
        count_small
            If False, undo merges until ``n_clusters`` clusters have ``min_size`` rows.
        predict
            How the result places a new row. "nearest", the default, gives it the label of the
            nearest row that was clustered; "linkage" gives it the cluster that it would join at
            the least height, which under some methods needs only the clusters' centres. That is
            the default of a tree that was saved before format 7.

        Examples
        --------
        >>> covey.agglomerate([[0], [1], [5]], "single").cut(height=2, min_size=2).labels
        array([ 0,  0, -1])
        """
        shape, least = self._shape, as_count(min_size, "min_size")
        most = None if max_size is None else as_count(max_size, "max_size", least=least)
        if most is not None and n_clusters is None and height is None and branch_length is None:
            given = "max_size"
        else:
            given = the_one_given(n_clusters=n_clusters, height=height, branch_length=branch_length)
        rule: Rule
        if given == "n_clusters":
            if most is not None:
                raise ValueError("max_size would change the count; give it alone, or with height")
            if count_small:
                rule = ByCount(cuts.as_cluster_count(n_clusters, shape), least)
            else:
                rule = ByCount(cuts.as_large_count(n_clusters, shape, least), least, False)
        elif not count_small:
            raise ValueError("count_small=False says what n_clusters counts, and so needs it")
        elif given == "max_size":
            rule = ByLimits(math.inf, None, most, least, is_by_size=True)
        elif given == "height":
            rule = ByLimits(as_real(height, given, infinite=True), None, most, least)
        else:
            length = as_real(branch_length, given, least=0, infinite=True)
            rule = ByLimits(math.inf, length, most, least)
        return self._cut_by(shape, rule, predict, ThreadPool(1))

    def cut_longest_branch(
        self, *, min_size: int = 1, predict: str | None = None
    ) -> TreeClustering:
        """Cut across the widest gap between successive finite heights. See `cut`.

        >>> covey.agglomerate([[0], [1], [10], [12]]).cut_longest_branch().labels
        array([0, 0, 1, 1])
        """
        return self._cut_by(
            self._shape, ByWidestGap(as_count(min_size, "min_size")), predict, ThreadPool(1)
        )

    def cut_persistent(
        self,
        min_size: int = 5,
        *,
        method: str = "eom",
        epsilon: float = 0,
        max_size: int | None = None,
        allow_single: bool = False,
        predict: str | None = None,
    ) -> TreeClustering:
        """HDBSCAN's cut: the branches that last longest as the height falls. Other rows get -1.

        Merges at one height are one event, so the order of ties does not matter. A weight counts as
        that many rows. Clusters are numbered by their first row.

        Parameters
        ----------
        min_size
            The fewest rows in a cluster. A smaller branch is rows that leave their cluster.
        method
            "eom" takes the clusters with the greatest sum of ``persistence``, and "leaf" those that
            split no further.
        epsilon
            Splits at or under this height are not made, even if that exceeds ``max_size``.
        max_size
            The most rows in a cluster.
        allow_single
            Let the root be the one cluster. It has the rows that last until it splits or ends, or
            until the height ``epsilon``.
        predict
            As for `cut`. Under single linkage, a new row also gets -1 unless it would join its
            cluster below the height at which that is born.

        Examples
        --------
        >>> X = [[0], [1], [2], [10], [11], [12], [50]]
        >>> covey.agglomerate(X, "single", min_samples=2).cut_persistent(3).labels
        array([ 0,  0,  0,  1,  1,  1, -1])
        """
        rule = Persistent(min_size, method, epsilon, max_size, allow_single)
        return self._persistent_cut(rule, predict)

    def cut_dynamic(
        self,
        *,
        method: str = "hybrid",
        min_size: int = 20,
        deep_split: float | None = None,
        pam: bool = True,
        cut_height: float | None = None,
        max_core_scatter: float | None = None,
        min_gap: float | None = None,
        min_split_height: float | None = None,
        max_abs_core_scatter: float | None = None,
        min_abs_gap: float | None = None,
        min_abs_split_height: float | None = None,
        pam_respects_dendro: bool = True,
        respect_small_clusters: bool = True,
        use_medoids: bool = False,
        max_pam_dist: float | None = None,
        predict: str | None = None,
        distances: Table | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> TreeClustering:
        """Find clusters by the shape of the branches (Langfelder, Zhang and Horvath, 2008).

        Clusters are numbered by falling size. The options are those of R's ``cutreeDynamic``.

        Parameters
        ----------
        method
            "hybrid" also uses distances; "tree" uses the heights alone, and of the options only
            ``min_size``, ``deep_split`` and ``cut_height``.
        min_size
            The fewest rows in a cluster.
        deep_split
            For "hybrid", from 0 (few clusters) to 4, by default 1; for "tree", whether to split
            again until nothing changes, by default not.
        cut_height
            Merges above this are ignored; by default 99% of the way to the top.
        max_core_scatter, min_gap, min_split_height
            Override what ``deep_split`` implies, as shares of the way up to ``cut_height``. The
            three ``abs`` options do so as heights.
        pam
            Let rows in no cluster join the nearest one, if they are within its reach or within
            ``max_pam_dist`` (by default ``cut_height``).
        pam_respects_dendro
            They may only join clusters on their own branch.
        respect_small_clusters
            A branch that was only too small joins as a whole.
        use_medoids
            Measure from medoids, rather than by mean distances.
        predict
            As for `cut`.

        Examples
        --------
        >>> X = [[x + step / 100] for x in (0, 10, 30) for step in range(25)]
        >>> covey.agglomerate(X, "average").cut_dynamic().sizes
        array([25, 25, 25])
        """
        as_choice(method, "method", ("hybrid", "tree"))
        shape, rule = self._shape, Dynamic(min_size, deep_split, cut_height, None, None)
        if max_pam_dist is not None:
            as_real(max_pam_dist, "max_pam_dist", least=0, infinite=True)
        if method == "hybrid":
            shares = max_core_scatter, min_gap, min_split_height
            rule.overrides = Overrides(
                *shares, max_abs_core_scatter, min_abs_gap, min_abs_split_height
            )
        if method == "hybrid" and pam:
            choices = bool(pam_respects_dendro), bool(respect_small_clusters), bool(use_medoids)
            rule.pam = PamOptions(*choices, max_pam_dist)
        return self._cut_by(shape, rule, predict, ThreadPool(n_jobs, progress), distances)

    def score_cuts(
        self,
        n_clusters: Iterable[int] | int = _USUAL_COUNTS,
        *,
        distances: Table | None = None,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> "np.recarray[Any, Any]":
        """Compare counts of clusters, in one pass over the pairs. Higher scores are better.

        Returns a record array, which ``pandas.DataFrame`` takes, with the fields ``n_clusters``,
        ``height_gap`` (from the last merge kept to the first undone), ``silhouette`` and
        ``calinski_harabasz``. The default counts are those from 2 to 20 that the tree allows.

        >>> scores = covey.agglomerate([[0], [1], [10], [11], [20], [21]]).score_cuts()
        >>> int(scores.n_clusters[scores.silhouette.argmax()])
        3
        """
        shape, observations = self._shape, self._observations
        fewest, stop = shape.fewest_clusters, stopped.stopping_height(shape, self.max_height)
        if n_clusters is _USUAL_COUNTS:
            n_clusters = [
                k for k in _USUAL_COUNTS if k < shape.n and (k >= fewest or stop is not None)
            ]
        wanted = n_clusters if isinstance(n_clusters, Iterable) else [n_clusters]
        counts = [as_count(k, "n_clusters", least=2) for k in wanted]
        if stop is not None and min(counts, default=math.inf) <= fewest:
            known = range(fewest + 1, min(fewest + len(_USUAL_COUNTS), shape.n) + 1)
            ways = [f"pass n_clusters={known}"] * bool(known)
            stopped.refuse(f"the score of n_clusters={min(counts)}", stop, *ways)
        counts = [cuts.as_cluster_count(k, shape) for k in counts]
        if not counts:
            raise ValueError(
                f"n_clusters holds no count that this tree allows; "
                f"it has from {shape.fewest_clusters} to {shape.n} clusters"
            )
        weights = ones_for_none(self._weights, shape.n)
        with ThreadPool(n_jobs, progress) as pool:
            budget = Budget.of(max_memory)
            dataset = self._dataset(distances, pool).remembering(budget)
            other = (
                observations.dataset_of_squares(pool)
                if observations and distances is None
                else None
            )
            return score_cuts(shape, counts, dataset, other or dataset, weights, pool, budget)

    def cophenetic(
        self, *, max_memory: float | None = None, n_jobs: int | None = None, progress: bool = False
    ) -> Floats:
        """The height at which each pair of rows first shares a cluster, condensed as by `pdist`.

        >>> covey.agglomerate([[0], [1], [5]], "single").cophenetic()
        array([1., 4., 4.])
        """
        shape = self._whole_shape("the cophenetic distance")
        count = math.comb(shape.n, 2)
        Budget.of(max_memory).require(
            8 * count, f"the matrix of {shape.n} leaves", "use cophenetic_correlation"
        )
        with ThreadPool(n_jobs, progress) as pool:
            return fill(TreeDistances(shape), np.empty(count), pool)

    def cophenetic_correlation(
        self, *, distances: Table | None = None, n_jobs: int | None = None, progress: bool = False
    ) -> float:
        """The correlation of the cophenetic with the true distances, with no matrix built.

        >>> round(covey.agglomerate([[0], [1], [5]], "single").cophenetic_correlation(), 3)
        0.971
        """
        with ThreadPool(n_jobs, progress) as pool:
            shape = self._whole_shape("the cophenetic correlation")
            value = correlation(TreeDistances(shape), self._dataset(distances, pool).pairs(), pool)
        if math.isnan(value):
            raise ValueError(
                "the correlation is undefined: the heights or the distances are all equal, or "
                "some are infinite"
            )
        return value

    def optimally_ordered(
        self,
        *,
        distances: Table | None = None,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> "Dendrogram":
        """The same tree, flipped so that the distances of neighboring leaves sum to the least.

        Takes cubic time and 16 n^2 bytes (Bar-Joseph, Gifford and Jaakkola, 2001).

        >>> covey.agglomerate([[0], [9], [1]]).optimally_ordered().leaves
        array([1, 2, 0])
        """
        shape = self._shape
        n, Z = shape.n, np.array(self.linkage_matrix, np.float64)
        budget = Budget.of(max_memory)
        budget.require(17 * n * n, f"ordering {n} leaves", "keep the present order")
        with ThreadPool(n_jobs, progress) as pool:
            dataset = self._dataset(distances, pool).remembering(budget.less(17 * n * n))
            flips = optimal_flips(shape, dataset.pairs(), pool)
        Z[flips, :2] = Z[flips, 1::-1]
        ordered = copy.copy(self)
        ordered.linkage_matrix = Z
        return ordered

    def support(
        self,
        n_resamples: int = 1000,
        *,
        seed: int = 0,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Support:
        """For each merge, how sure its set of leaves is, as R's pvclust has it.

        The columns are drawn with replacement and the tree is built again, ``n_resamples`` times at
        each of ten sizes. They should be a sample of like things, such as genes or days.

        >>> X = np.random.default_rng(0).normal(size=(4, 50)) + [[0], [0], [3], [3]]
        >>> covey.agglomerate(X).support(100).au
        array([1., 1., 1.])
        """
        shape = self._shape
        if self._observations is None:
            raise ValueError(
                "support resamples the columns, but this tree has no points; build it from X, or "
                "give Dendrogram.from_linkage its X and method"
            )
        with ThreadPool(n_jobs, progress) as pool:
            params = known_recipe(self._recipe).params(
                shape.n, self._weights, Budget.of(max_memory), pool
            )
            return support(shape, self._observations, params, n_resamples, seed)

    def _places_in(self, other: "Dendrogram") -> Indices:
        """For each leaf, the same one in the other tree."""
        if not isinstance(other, Dendrogram):
            raise TypeError(
                "other must be a Dendrogram; wrap a matrix with Dendrogram.from_linkage"
            )
        ours, theirs = (or_counting(tree._names, tree._first_names) for tree in (self, other))
        order = name_order(ours, theirs, "other", "leaves")
        if other._shape.n != self._shape.n:
            raise ValueError(f"other has {other.n_leaves} leaves, not {self.n_leaves}")
        return index_range(self.n_leaves) if order is None else order

    def compare(
        self, other: "Dendrogram", *, n_jobs: int | None = None, progress: bool = False
    ) -> Comparison:
        """How another tree of the same leaves differs, in near-linear time and linear memory.

        Leaves are matched by name if both trees have names.

        >>> X = [[0], [2], [5], [9]]
        >>> covey.agglomerate(X, "single").compare(covey.agglomerate(X, "complete"))
        Comparison(4 leaves, cophenetic_correlation=0.4648, robinson_foulds=2)
        """
        order = self._places_in(other)
        stops = [stopped.stopping_height(tree._shape, tree.max_height) for tree in (self, other)]
        with ThreadPool(min(thread_count(n_jobs), MAX_THREADS), progress) as pool:
            return Comparison(self._shape, other._shape, order, stops, pool)

    def to_newick(
        self,
        *,
        infinite_height: float | None = None,
        halve: bool = False,
        support: Support | Table | None = None,
    ) -> str:
        """The tree as Newick text, with the rows' names or numbers, quoted where they need it.

        A branch's length is the difference of the heights at its ends. A line break in a name is
        written as a space.

        Parameters
        ----------
        infinite_height
            Where to write the merges at height inf. By default the clusters that never join hang
            from the root, by branches that have no length.
        halve
            Write half of each height, so that the path between two leaves is their cophenetic
            distance, as phylogenetics expects.
        support
            Labels the merges: with the ``share`` of a `Support`, or with a number for each, such as
            its ``au``.

        Examples
        --------
        >>> covey.agglomerate([[0], [1], [5]], "single").to_newick()
        '(2:4.0,(0:1.0,1:1.0):3.0);'
        """
        shape, notes = self._shape, None
        top = math.inf if infinite_height is None else infinite_height
        heights = shape.node_heights(as_real(top, "infinite_height", least=0, infinite=True))
        if support is not None:
            notes = ["" if math.isnan(v) else f"{v:g}" for v in by_merge(support, shape)]
        return newick(shape.children, heights / 2 if halve else heights, self._names, notes)

    def to_hclust(self, *, infinite_height: float | None = None) -> dict[str, Any]:
        """R's ``merge``, ``height``, ``order`` and ``labels``, as lists for `json.dump`.

        Merges at height inf are written at ``infinite_height``, which they need.

        >>> covey.agglomerate([[0], [1], [5]], "single").to_hclust()
        {'merge': [[-1, -2], [-3, 1]], 'height': [1.0, 4.0], 'order': [3, 1, 2], 'labels': None}
        """
        return hclust.as_hclust(self._shape, self._names, infinite_height)

    def to_frame(self) -> Any:
        """A pandas frame of the merges that were made, in order. Rows go by name or number.

        >>> covey.agglomerate([[0], [1], [5]], "single").to_frame()
                left    right  height  size
        merge 0    0        1     1.0     2
        merge 1    2  merge 0     4.0     3
        """
        from covey._tree.frame import merges_as_frame  # which needs an extra

        return merges_as_frame(self._shape, self._names)

    def save(self, path: FilePath) -> None:
        """Write the tree and its points to a file of plain arrays, atomically, for `covey.load`.

        >>> covey.agglomerate([[0], [1], [5]]).save("tree.npz")
        """
        kept = copy.copy(self)
        kept.names = self._names
        result_file.save(kept, path)

    def _without_points(self) -> "Dendrogram":
        slim = copy.copy(self)
        slim._observations = None
        return slim
