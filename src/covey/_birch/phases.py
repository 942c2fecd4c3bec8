"""birch: all four phases in one call."""

import inspect
import math
from dataclasses import replace
from typing import Any

from covey._birch.features import Features
from covey._birch.global_step import as_treatment, cluster_entries
from covey._birch.result import CentroidClustering
from covey._birch.settings import Settings
from covey._birch.tree import CFTree
from covey._clusters.batches import as_blocks
from covey._clusters.lloyd import Lloyd
from covey._clusters.refining import as_outlier_factor
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Table
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import widened

_USUAL_ENTRIES = 2000
_ENTRIES_PER_CLUSTER = 10
# Phase 2 leaves this many entries for the methods whose time is quadratic.
_MAX_FOR_PHASE_3 = 20_000
_TREE_OPTIONS = {name: p.default for name, p in inspect.signature(CFTree).parameters.items()}


class Plan:
    """The arguments of a run, checked before any row is read."""

    def __init__(
        self,
        n_clusters: int | None,
        method: Any,
        treat_as: str | None,
        refine_passes: int,
        outlier_factor: float | None,
        tree_options: dict[str, Any],
    ) -> None:
        for name in tree_options:
            if name not in _TREE_OPTIONS:
                raise TypeError(
                    f"birch() got an unexpected keyword argument {name!r}; beside its own, it "
                    f"takes {', '.join(_TREE_OPTIONS)}"
                )
        self.n_clusters = None if n_clusters is None else as_count(n_clusters, "n_clusters")
        self.method, self.treat_as = method, as_treatment(method, treat_as)
        self.passes = as_count(refine_passes, "refine_passes", least=0)
        self.outlier_factor = as_outlier_factor(outlier_factor)
        self.wanted_entries = _ENTRIES_PER_CLUSTER * (self.n_clusters or 0)
        self.tree_options = dict(tree_options)
        self.tree_options.setdefault("max_entries", max(_USUAL_ENTRIES, self.wanted_entries))
        limits = _TREE_OPTIONS | self.tree_options
        self.threshold = as_real(limits.pop("threshold"), "threshold", least=0)
        self.settings = Settings.checked(**limits)

    def keeps_rows_apart(self, n_rows: int) -> bool:
        """Whether each distinct row would end as an entry of its own, so that no tree is needed."""
        settings = self.settings
        return (
            self.threshold == 0
            and 0 < n_rows <= min(settings.max_entries, _MAX_FOR_PHASE_3)
            and settings.max_memory == settings.max_entry_weight == math.inf
        )

    def cluster(self, tree: CFTree, n_jobs: int | None, progress: bool) -> CentroidClustering:
        """Phases 2 and 3."""
        if not tree.n_seen:
            raise ValueError("X has no rows")
        most = max(_MAX_FOR_PHASE_3, self.wanted_entries)
        finds_count = self.method == "affinity" or hasattr(self.method, "fit_predict")
        is_linear = self.method == "ward" or (self.n_clusters is None and not finds_count)
        if not is_linear and len(tree.features) > most:
            tree.condense(most)
        return tree.cluster(
            self.n_clusters,
            method=self.method,
            treat_as=self.treat_as,
            n_jobs=n_jobs,
            progress=progress,
        )


def birch(
    X: Table,
    n_clusters: int | None,
    *,
    weights: Table | None = None,
    method: Any = "ward",
    treat_as: str | None = None,
    refine_passes: int = 3,
    outlier_factor: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **tree_options: Any,
) -> CentroidClustering:
    """Summarise the rows in a `CFTree`, cluster its entries, refine the centres and label the rows.

    Parameters
    ----------
    X
        A table or a memory map, or batches that can be read repeatedly: tables, or tuples (table,
        weights). It is read ``refine_passes + 2`` times at most.
    n_clusters, method, treat_as
        As for `CFTree.cluster`.
    weights
        For a table, each row's count.
    refine_passes, outlier_factor
        As ``passes`` and ``outlier_factor`` of `CentroidClustering.refine`, but the first must be a
        count.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.
    **tree_options
        For `CFTree`, such as ``metric``. By default it has 2,000 entries, or ten for each cluster.

    Examples
    --------
    >>> result = covey.birch([[0], [2], [10], [12]], n_clusters=2)
    >>> result.labels, result.predict([[9]])
    (array([0, 0, 1, 1]), array([1]))
    """
    plan = Plan(n_clusters, method, treat_as, refine_passes, outlier_factor, tree_options)
    blocks = as_blocks(X, weights, plan.settings.reading(None))
    with ThreadPool(n_jobs, progress, leading=0.5) as pool:
        if blocks.whole is not None and plan.keeps_rows_apart(len(blocks.whole.rows)):
            points, rows, counts = blocks.whole
            assert not isinstance(rows, SparseRows)
            entries, layout = Features.of_rows(widened(rows), counts), points.layout
            how = plan.settings.metric, plan.n_clusters, plan.method, plan.treat_as
            start = cluster_entries(entries.with_copies_merged(), layout, *how, n_jobs=n_jobs)
        else:
            tree = CFTree(**plan.tree_options)
            pool.stage("inserting", blocks.n_rows)
            tree._insert_blocks(blocks, pool)
            start = plan.cluster(tree, n_jobs, False)
        centres = replace(start._centres, outlier_factor=plan.outlier_factor)
        centres, labels = Lloyd(blocks, pool).run(centres, plan.passes)
    return start._with(centres, labels, blocks)
