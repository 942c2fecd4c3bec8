"""Problem: the arguments of `agglomerate`, checked and ready to be clustered."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from covey._clusters.clustered import Observations
from covey._data.dataset import Dataset
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import beside_copies, fit_metric
from covey._data.precomputed import symmetric_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.graphs import as_connectivity
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._inputs.sparse_distances import SparseDistances, as_sparse_distances
from covey._inputs.weights import as_weights
from covey._linkage.build import build_linkage, linkage_of_sparse
from covey._linkage.methods import METHODS, LanceWilliams, Method, Update, as_method
from covey._linkage.params import LinkageParams
from covey._linkage.ties import scipys_linkage
from covey._neighbors.cores import ALMOST, Density, neighborhood_weights
from covey._neighbors.recall import Recall
from covey._tree.dendrogram import Dendrogram
from covey._tree.recipe import Recipe, on_rows
from covey._utils.arguments import as_algorithm, as_choice, as_count, as_real, the_one_given
from covey._utils.arrays import Floats, Indices, Names, Table
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import is_ready

# About the share of its time that a linkage spends before it merges.
SEARCH_SHARE = 0.55
# By method.
_FOR_MATRIX = {name: matrix_advice("agglomerate", f"method={name!r}") for name in METHODS}
_FOR_MATRIX |= dict.fromkeys(("flexible", "custom"), matrix_advice("agglomerate", "method=method"))


class TooFewNeighborsError(ValueError):
    """A graph does not show some row's core distance."""


def as_max_height(max_height: float | None) -> tuple[float | None, float]:
    """For the tree, and for the engines."""
    if max_height is None:
        return None, math.inf
    height = as_real(max_height, "max_height", least=0, infinite=True)
    return height, height


def as_density(min_samples: int | None, rule: Method) -> Density | None:
    if min_samples is None:
        return None
    if rule.update != Update.SINGLE:
        raise ValueError(f"min_samples is for single linkage, not {rule.name}; use method='single'")
    return Density(as_count(min_samples, "min_samples"))


def require_samples(params: LinkageParams) -> None:
    if params.density is not None and (total := params.sizes.sum()) < ALMOST * (
        count := params.density.min_samples
    ):
        what = "number of rows" if params.weights is None else "sum of the weights"
        raise ValueError(f"min_samples ({count}) must be at most the {what}, {total:.12g}")


def _require_neighbors(params: LinkageParams, graph: Graph, name: str) -> None:
    if params.density is None:
        return
    count, totals = params.density.min_samples, neighborhood_weights(graph, params.sizes)
    if len(short := np.flatnonzero(totals < ALMOST * count)):
        far = "np.inf" if name == "distances" else "-np.inf"
        raise TooFewNeighborsError(
            f"{name} stores too few neighbors for min_samples={count}: row {short[0]} and its "
            f"neighbors count as {totals[short[0]]:g}. Store k={count - 1} for each row; or say "
            f"what the other pairs count as, such as absent={far} to make such rows noise"
        )


def fitted_for(
    rule: Method,
    X: Table,
    metric: MetricLike,
    budget: Budget,
    weights: Table | None = None,
    for_matrix: str | None = None,
    density: Density | None = None,
) -> tuple[PointSet, Floats | None, FittedMetric]:
    advice = for_matrix or _FOR_MATRIX[rule.name]
    points, sizes, measure = fit_metric(
        X, as_metric(metric), weights, budget, for_matrix=advice, sorts=density is not None
    )
    if rule.squared and rule.is_standard:
        measure.require_euclidean(rule.name, points)
    return points, sizes, measure


def _require_meaning_on_graph(
    rule: Method, absent: object, connectivity: object, name: str
) -> None:
    if rule.reduction is None:
        raise ValueError(
            f"{rule.name} linkage needs every pair, but {name} lacks some; pass the points as X, "
            "with the graph as connectivity=, or use single, complete, average or weighted linkage"
        )
    if connectivity is not None:
        raise ValueError(
            f"sparse {name} are a graph already, and take no connectivity; leave out the pairs "
            "that must not merge, or pass points or a dense matrix"
        )
    if absent is None and not rule.is_extreme:
        raise ValueError(
            f"{rule.name} linkage must know what the pairs that {name} does not store count as: "
            "pass absent='skip' to take the mean of the stored pairs alone, or their value as "
            "absent=, such as 1 for cosine distances or 0 for similarities"
        )


def _require_meaning_in_scipy(rule: Method, others: dict[str, bool]) -> None:
    if not rule.is_standard:
        raise ValueError(f"SciPy has no {rule.name} linkage, and so no ties; use ties='any'")
    for name, is_given in others.items():
        if is_given:
            raise ValueError(f"SciPy has no linkage with {name}, and so no ties; use ties='any'")


@dataclass(slots=True)
class Problem:
    params: LinkageParams
    # The points, which may still be the user's own; or a matrix of either kind.
    given: Observations | Dataset | SparseDistances
    names: Names | None
    max_height: float | None
    as_scipy: bool = False
    # For a sparse matrix, as in a `Recipe`.
    graph_argument: str | None = None
    absent: float | str | None = None

    @classmethod
    def of(
        cls,
        pool: ThreadPool,
        X: Table | None = None,
        method: str | LanceWilliams = "single",
        *,
        distances: Table | None = None,
        similarities: Table | None = None,
        metric: MetricLike = "euclidean",
        weights: Table | None = None,
        max_height: float | None = None,
        min_samples: int | None = None,
        recall: float = 1,
        absent: float | str | None = None,
        max_memory: float | None = None,
        connectivity: Table | None = None,
        ties: str = "any",
        algorithm: str = "auto",
        for_matrix: str | None = None,
    ) -> "Problem":
        given = the_one_given(X=X, distances=distances, similarities=similarities)
        rule, algorithm, budget = as_method(method), as_algorithm(algorithm), Budget.of(max_memory)
        (max_height, top), wanted = as_max_height(max_height), Recall.for_tree(recall)
        density = as_density(min_samples, rule)
        table = similarities if distances is None else distances
        matrix = None if table is None or is_ready(table) else as_pair_matrix(table, given)
        is_graph = matrix is not None and is_sparse(matrix.values)
        if as_scipy := ties != "any":
            as_choice(ties, "ties", ("any", "scipy"))
            extras = {"weights": weights is not None, "connectivity": connectivity is not None}
            extras |= {"min_samples": density is not None, f"sparse {given}": is_graph}
            _require_meaning_in_scipy(rule, extras)
        if matrix is not None and is_graph:
            known = as_sparse_distances(matrix.values, given, absent)
            _require_meaning_on_graph(rule, absent, connectivity, given)
            n = known.graph.n_rows
            sizes = as_weights(weights, n, matrix.names)
            params = LinkageParams(rule, n, budget, pool, sizes, None, top, density=density)
            require_samples(params)
            if absent is None or isinstance(absent, str):
                _require_neighbors(params, known.graph, given)
            return cls(params, known, matrix.names, max_height, False, given, absent)
        if absent is not None and not (matrix is not None and matrix.lists_pairs):
            raise ValueError(
                f"absent is for sparse distances or similarities, not for this {given}"
            )

        rows: Observations | Dataset
        if X is None:
            rows = symmetric_dataset(matrix or table, given, pool, as_chords=rule.squared)
            n, names = rows.matrix.n, rows.matrix.names
            sizes = as_weights(weights, n, names)
        else:
            points, sizes, measure = fitted_for(
                rule, X, metric, budget, weights, for_matrix, density
            )
            budget = beside_copies(points, budget)
            rows, n, names = Observations(points, measure), len(points), points.names
        graph = None if connectivity is None else as_connectivity(connectivity, n, names)
        params = LinkageParams(
            rule, n, budget, pool, sizes, graph, top, algorithm, recall=wanted, density=density
        )
        require_samples(params)
        return cls(params, rows, names, max_height, as_scipy)

    def take(self, rows: Indices) -> "Problem":
        given = self.given
        if isinstance(given, Observations):
            given = Observations(given.points.take(rows), given.measure)
        else:
            given = given.take(rows)
        return replace(self, params=on_rows(self.params, rows, self.params.pool), given=given)

    def dataset(self) -> Dataset:
        assert not isinstance(self.given, SparseDistances)
        given = self.given
        return given.dataset(self.params.pool) if isinstance(given, Observations) else given

    def linkage_matrix(self) -> Floats:
        params, given = self.params, self.given
        if isinstance(given, SparseDistances):
            return linkage_of_sparse(params, given)
        dataset = self.dataset()
        if not self.as_scipy:
            return build_linkage(params, dataset)
        measured = params.measured(dataset)
        if isinstance(given, Observations) and measured is dataset:
            pairs = partial(given.measure.scipys_pairs, given.points, params.pool)
            return scipys_linkage(params, dataset, pairs).Z
        return scipys_linkage(params, measured, measured.pairs).Z

    def observations(self) -> Observations | None:
        """A result's copy of the points, which is made last, when the working memory is free."""
        params, given = self.params, self.given
        if not isinstance(given, Observations):
            return None
        if given.points.is_read_in_place:
            params.budget.make_room(params.budget.limit)
        return Observations(given.points.copy(), given.measure)

    def tree(self, Z: Floats) -> Dendrogram:
        params = self.params
        recipe = Recipe.of(
            params.method, params.recall, params.connectivity, self.graph_argument, self.absent
        )
        if params.density is not None and params.cores is not None:
            recipe.density = replace(params.density, cores=params.cores.distances)
            params.cores = None  # with its lists
        about = self.observations(), params.weights, self.max_height, recipe
        return Dendrogram(Z, self.names, params.method.name, *about)
