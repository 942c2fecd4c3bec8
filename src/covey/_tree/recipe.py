"""Recipe: how a tree was built, so that it can be built again on a resample."""

from dataclasses import dataclass, replace

import numpy as np

from covey._linkage.methods import METHODS, Method, Update
from covey._linkage.params import LinkageParams
from covey._neighbors.cores import Density
from covey._neighbors.recall import Recall
from covey._utils.arguments import as_real, require
from covey._utils.arrays import Floats, Indices
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


@saved_as("recipe")
@dataclass
class Recipe:
    name: str
    squared: bool = False
    beta: float = 0.0
    connectivity: Graph | None = None
    # For a sparse matrix: the argument that it was given as, and `absent`, in its units.
    graph_argument: str | None = None
    absent: float | str | None = None
    # Similarities are read as chords. Trees of formats before 7 read them as 1 - s.
    takes_chords: bool = False
    # The recall that was asked for, and that which was measured.
    recall: float = 1.0
    reached: float = 1.0
    density: Density | None = None

    def __post_init__(self) -> None:
        # A user's own coefficients are a function, which is kept only while the process lasts.
        self.method = METHODS.get(self.name)
        if self.name == "flexible":
            self.method = Method(Update.FLEXIBLE, self.squared, beta=self.beta)

    def _check(self) -> None:
        as_real(self.beta, "beta", least=-1, below=1)
        Recall.of(self.recall)
        as_real(self.reached, "the measured recall", least=0, most=1)

    @classmethod
    def of(
        cls,
        method: Method,
        recall: Recall | None = None,
        connectivity: Graph | None = None,
        graph_argument: str | None = None,
        absent: float | str | None = None,
    ) -> "Recipe":
        given = connectivity, graph_argument, absent
        recipe = cls(method.name, method.squared, method.beta, *given, takes_chords=method.squared)
        recipe.method = method
        if recall is not None:
            recipe.recall, recipe.reached = recall.asked, recall.reached
        return recipe

    def cores(self, n: int) -> Floats | None:
        return None if self.density is None else self.density.cores_of(n)

    def check_rows(self, n: int) -> None:
        self.cores(n)
        if (graph := self.connectivity) is not None:
            require(graph.n_rows == graph.n_columns == n, f"the graph is not of {n} rows")
            cells = graph.rows * n + graph.columns
            is_undirected = np.all(graph.rows < graph.columns) and np.all(np.diff(cells) > 0)
            require(is_undirected, "the graph's edges are out of order")

    def params(
        self, n: int, weights: Floats | None, budget: Budget, pool: ThreadPool
    ) -> LinkageParams:
        if self.method is None:
            raise ValueError(
                "a LanceWilliams function is not saved with its tree, so the tree cannot be built "
                "again; call agglomerate first"
            )
        recall = Recall.for_tree(self.recall, is_judged=False)
        return LinkageParams(
            self.method,
            n,
            budget,
            pool,
            weights,
            self.connectivity,
            recall=recall,
            density=self.density,
        )


def known_recipe(recipe: Recipe | None) -> Recipe:
    if recipe is None:
        raise ValueError(
            "it is not known how this tree was built, so it cannot be built again; call "
            "agglomerate, or give Dendrogram.from_linkage its method"
        )
    return recipe


def on_rows(params: LinkageParams, rows: Indices, pool: ThreadPool) -> LinkageParams:
    graph = None if params.connectivity is None else params.connectivity.take(rows)
    return replace(
        params, n=len(rows), pool=pool, weights=params.weights_of(rows), connectivity=graph
    )
