"""CutClusters: the clusters of a cut, which remember the tree.

Its subclass `TreeClustering` makes trees, so that is beside `Dendrogram`, which imports this.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from covey._clusters.clustered import Clustered
from covey._clusters.clustering import Clustering, UnavailableError
from covey._clusters.prediction import Predictor
from covey._data.precomputed import dataset_of_rows
from covey._distance.metrics.metric import MetricLike
from covey._inputs.names import name_order
from covey._inputs.pair_tables import as_pair_matrix, names_of_rows
from covey._inputs.points import require_rows
from covey._inputs.sparse import is_sparse
from covey._inputs.sparse_distances import as_sparse_distances
from covey._tree.condensed import Choice
from covey._tree.cuts import Cut
from covey._tree.recipe import Recipe, known_recipe
from covey._tree.rules import Persistent, Rule
from covey._tree.shape import Shape
from covey._tree.stability import Source, stability
from covey._tree.walks import merges_among
from covey._utils.arguments import as_real, require, the_one_given
from covey._utils.arrays import Floats, Indices, Names, Table, group_rows, index_range
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

_NO_TREE = (
    "this cut has no tree: it was saved with points=False, or pickled before cuts kept theirs; "
    "cut the tree again"
)


@saved_as("origin")
@dataclass
class Origin:
    """The tree that was cut, and how."""

    shape: Shape
    rule: Rule
    recipe: Recipe | None
    max_height: float | None
    # The rows that are its leaves, if some were labelled afterwards.
    rows: Indices | None = None

    def check_rows(self, n: int) -> None:
        rows = index_range(n) if self.rows is None else self.rows
        is_rising = rows.shape == (self.shape.n,) and np.all(
            np.diff(rows, prepend=-1, append=n) > 0
        )
        require(is_rising, f"the tree's leaves are not among the {n} rows of the labels")
        if self.recipe is not None:
            self.recipe.check_rows(self.shape.n)


class CutClusters(Clustering):
    """All of `TreeClustering` that makes no tree."""

    height: float | None
    _origin: Origin | None
    _last_choice: Choice | None = None
    _unsaved = ("_last_choice",)

    def __init__(
        self,
        cut: Cut,
        names: Names | None,
        predictor: Predictor,
        clustered: Clustered | None = None,
        origin: Origin | None = None,
    ) -> None:
        super().__init__(cut.labels, cut.n_clusters, names, predictor, clustered)
        self.height = cut.height
        self._origin = origin

    def _check(self) -> None:
        super()._check()
        if self._origin is not None:
            self._origin.check_rows(len(self.labels))

    def _tree_and_labels(self) -> tuple[Origin, Indices]:
        """The labels are those of its leaves."""
        if (origin := self._origin) is None:
            raise UnavailableError(_NO_TREE)
        origin.check_rows(len(labels := self._checked_labels))
        return origin, labels if origin.rows is None else labels[origin.rows]

    def _merges_above(self) -> tuple[Floats, Origin]:
        origin, labels = self._tree_and_labels()
        shape = origin.shape
        places, starts = group_rows(labels[shape.leaves], self.n_clusters)
        if not (self.n_clusters and np.diff(starts).all()):
            raise UnavailableError("the cut has no clusters, or an empty one, and so no tree")
        middles = shape.leaves[places[(starts[:-1] + starts[1:] - 1) // 2]]
        return merges_among(shape.children, shape.heights, middles), origin

    @property
    def _choice(self) -> Choice:
        origin = self._tree_and_labels()[0]
        if not isinstance(rule := origin.rule, Persistent):
            raise UnavailableError(
                "only the result of hdbscan or cut_persistent has a condensed tree"
            )
        if self._last_choice is None:
            cores = None if origin.recipe is None else origin.recipe.cores(origin.shape.n)
            self._last_choice = rule.choose(origin.shape, self._clustered.weights, cores)
        return self._last_choice

    @property
    def probabilities(self) -> Floats:
        """After `hdbscan` or ``cut_persistent``: from 0 to 1, how firmly each row belongs.

        It is the height at which the cluster splits or ends, over that at which the row leaves it.
        Unassigned rows get 0.

        >>> covey.hdbscan([[0], [1], [3], [20], [21], [99]], 2).probabilities
        array([1. , 1. , 0.5, 1. , 1. , 0. ])
        """
        return self._choice.probabilities

    @property
    def persistence(self) -> Floats:
        """After `hdbscan` or ``cut_persistent``: each cluster's excess of mass.

        It sums over the rows 1 / the height at which each leaves, less 1 / that of the cluster's
        birth. It is inf for a cluster that ends in equal rows, at height 0.

        >>> covey.hdbscan([[0], [1], [5], [7]], 2).persistence
        array([1.5, 0.5])
        """
        return self._choice.tree.persistence[self._choice.chosen]

    @property
    def outlier_scores(self) -> Floats:
        """After `hdbscan` or ``cut_persistent``: how far each row lies out, from 0 to 1 (GLOSH).

        It is 1 less the ratio of two heights: that at which the densest rows of the row's last
        cluster leave, and that at which the row does.

        >>> covey.hdbscan([[0], [1], [3], [20], [21], [121]], 2).outlier_scores
        array([0.  , 0.  , 0.5 , 0.  , 0.  , 0.99])
        """
        return self._choice.tree.outlier_scores

    def _source(
        self, recipe: Recipe, given: dict[str, Any], metric: MetricLike | None, pool: ThreadPool
    ) -> Source:
        """Of all the rows. `given` has X, distances and similarities."""
        n, graph = len(self.labels), recipe.graph_argument
        named = the_one_given(**given) if any(table is not None for table in given.values()) else ""
        if named == "X" or not (named or graph):
            return self._measured(given["X"], None, metric, pool).dataset
        require(metric is None, "metric is for points that are given as X")
        matrix = as_pair_matrix(given.get(named), named)
        names_for = partial(self._clustered.names_for, self._names)
        if graph is None or (named and not is_sparse(matrix.values)):
            return dataset_of_rows(matrix, named, n, names_for, pool, recipe.takes_chords)
        require(named == graph, f"a cut keeps no matrix; pass the tree's sparse {graph}= again")
        known = as_sparse_distances(matrix.values, graph, recipe.absent)
        require_rows(known.graph.n_rows, n, graph)
        order = name_order(names_of_rows(matrix, graph, names_for), matrix.names, graph, "rows")
        return known if order is None else known.take(order)

    def stability(
        self,
        n_resamples: int = 100,
        *,
        fraction: float = 0.8,
        seed: int = 0,
        X: Table | None = None,
        distances: Table | None = None,
        similarities: Table | None = None,
        metric: MetricLike | None = None,
        max_memory: float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Floats:
        """For each cluster, from 0 to 1, how well it comes back on subsets of the rows.

        The tree is built again on each random subset, with this ``fraction`` of the rows, and is
        cut by the same call. A cluster's value is the mean of its best Jaccard index with the new
        clusters (Hennig, 2007): above 0.85 it is highly stable, and under 0.6 not to be trusted.
        A tree of a matrix needs that again, as ``distances`` or ``similarities``.

        >>> X = [[x + step / 10] for x in (0, 10, 30) for step in range(10)]
        >>> covey.agglomerate(X).cut(n_clusters=3).stability()
        array([1., 1., 1.])
        """
        origin, labels = self._tree_and_labels()
        recipe, n, weights = known_recipe(origin.recipe), len(labels), self._clustered.weights
        size = max(1, round(as_real(fraction, "fraction", above=0, most=1) * n))
        if weights is not None and origin.rows is not None:
            weights = weights[origin.rows]
        with ThreadPool(n_jobs, progress) as pool:
            params = recipe.params(n, weights, Budget.of(max_memory), pool)
            if origin.max_height is not None:
                params.max_height = origin.max_height
            given = {"X": X, "distances": distances, "similarities": similarities}
            source = self._source(recipe, given, metric, pool)
            source = source if origin.rows is None else source.take(origin.rows)
            return stability(
                labels, self.n_clusters, params, source, origin.rule, size, n_resamples, seed
            )

    def _without_points(self, pool: ThreadPool) -> Self:
        slim = super()._without_points(pool)
        slim._origin = None
        return slim
