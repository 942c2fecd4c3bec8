"""BIRCH on Dask arrays and frames. The rows never gather in one place."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np

from covey._birch.phases import Plan
from covey._birch.result import CentroidClustering
from covey._birch.tree import CFTree
from covey._clusters.batches import TableBlocks
from covey._clusters.centres import Centres
from covey._clusters.lloyd import digest_of, moved_to_rest
from covey._data.moments import Moments
from covey._inputs.labelled import Points, labelled
from covey._inputs.names import shown
from covey._inputs.tables import as_floats
from covey._utils.arguments import as_count
from covey._utils.arrays import Indices
from covey._utils.saving import State
from covey._utils.thread_pool import ThreadPool
from covey.distributed._tables import FAN_IN, as_it_is, in_partition, with_whole_rows


class LazyClustering(CentroidClustering):
    """``labels`` is a Dask array, or for a frame a Dask series on its index.

    Whatever reads the rows' labels, names or weights computes them, and so does a file or a pickle,
    which would otherwise hold the graph with all its rows.
    """

    _lazy_weights: Any = None

    def _with_rows(self, labels: Any, weights: Any) -> Any:
        twin: Any = copy.copy(self)
        names = labelled(labels).names
        twin.__class__, twin._labels = CentroidClustering, np.asarray(labels)
        vars(twin).pop("_lazy_weights", None)
        sizes = self._clustered.weights if weights is None else as_floats(weights, "weights")
        twin._clustered = replace(self._clustered, weights=sizes, names=names)
        twin.names = shown(names) if self.names is None else self.names
        return twin

    def _computed(self) -> Any:
        return self._with_rows(*dask.compute(self.labels, self._lazy_weights))

    def __getstate__(self) -> State:
        lazy: Any = self.labels
        labels, weights = dask.compute(lazy, self._lazy_weights)
        kept = self._with_rows(labels, weights)
        if isinstance(lazy, da.Array):
            kept._labels = da.from_array(labels, "auto" if np.isnan(lazy.size) else lazy.chunks)
        else:
            import dask.dataframe as dd  # which is slow to import, and whoever has a frame has

            kept._labels = dd.from_pandas(labels, lazy.npartitions, sort=False)
        state: State = kept.__getstate__()
        return state

    @property
    def predict(self) -> Callable[..., Indices]:
        """That of the centres alone, so that handing it to Dask computes no labels."""
        return CentroidClustering(self._present_centres, self.entry_labels, None).predict

    def _rows(self) -> Any:
        labels: Any = self.labels
        return labels if isinstance(labels, da.Array) else labels.to_dask_array()

    @property
    def sizes(self) -> Indices:
        return np.asarray(
            da.bincount(self._rows() + 1, minlength=self.n_clusters + 1).compute()[1:]
        )

    def members(self, label: int) -> Indices:
        label = as_count(label, "label", least=-1, most=self.n_clusters - 1)
        return np.asarray(da.flatnonzero(self._rows().compute_chunk_sizes() == label).compute())

    def __repr__(self) -> str:
        return f"CentroidClustering({self.n_clusters} clusters, with lazy labels)"


def _summarise(
    number: int, part: Any, weights: Any, options: dict[str, Any], is_declared: bool
) -> CFTree:
    """The first partition alone says what the table looks like, as the first batch does."""
    with in_partition(number):
        return CFTree(**options).insert(Points(part) if number or is_declared else part, weights)


def _merge(first: CFTree, *others: CFTree) -> CFTree:
    tree = copy.copy(first)
    for other in others:
        tree.merge(other)
    return tree


def _sums(part: Any, weights: Any, centres: Centres) -> tuple[Moments, bytes]:
    blocks, sums = TableBlocks(part, weights, centres.reading), centres.sums()
    with ThreadPool(1) as pool:
        labels = centres.placed(blocks, pool, sums=sums).labels
    return sums.moments(), digest_of(labels)


def _add(*parts: tuple[Moments, bytes]) -> tuple[Moments, bytes]:
    moments, digests = zip(*parts, strict=True)
    return reduce(Moments.plus, moments), b"".join(digests)


def _label(part: Any, centres: Callable[[Any, ThreadPool], Indices]) -> Any:
    with ThreadPool(1) as pool:
        labels = centres(part, pool)
    if hasattr(part, "index"):
        return part.index.to_frame().iloc[:, :0].assign(label=labels)["label"]
    return labels


def _reduce(combine: Any, tasks: list[Any]) -> Any:
    """In a fixed order, so that the result does not depend on which task ends first."""
    while len(tasks) > 1:
        groups = (tasks[start : start + FAN_IN] for start in range(0, len(tasks), FAN_IN))
        tasks = [dask.delayed(combine)(*group) for group in groups]
    return tasks[0].compute()


def _chunked_like(weights: Any, X: Any) -> Any:
    weights = weights.to_dask_array() if hasattr(weights, "to_dask_array") else da.asarray(weights)
    if np.isnan(X.shape[0] + weights.size):
        if weights.numblocks != X.numblocks[:1]:
            raise ValueError(
                "X or weights is a Dask array of unknown length, and their chunks differ; call "
                "compute_chunk_sizes() on it, or pass the Dask frame and series that it came from"
            )
        return weights
    if weights.shape != X.shape[:1]:
        raise ValueError(f"weights must have shape {X.shape[:1]}, not {weights.shape}")
    return weights.rechunk((X.chunks[0],))


def _own_partitions(frame: Any) -> Any:
    """Dask's optimiser fuses files by the bytes read, so differently for a frame and a column.
    This leaves that out, and still reads only the columns that are needed."""
    return frame.simplify().to_delayed(optimize_graph=False)


def _by_rows(X: Any, weights: Any) -> tuple[Any, list[tuple[Any, Any]]]:
    """X with whole rows in each partition, and those partitions with their weights."""
    X = with_whole_rows(X, "birch")
    if isinstance(X, da.Array):
        parts = X.to_delayed().ravel()
        counts = [None] * len(parts) if weights is None else _chunked_like(weights, X).to_delayed()
        return X, list(zip(parts, counts, strict=True))
    if weights is None:
        return X, [(part, None) for part in X.to_delayed()]
    if getattr(weights, "npartitions", None) != X.npartitions:
        raise ValueError("weights must be a Dask series that is partitioned as X is")
    counts = weights.to_delayed() if isinstance(weights, da.Array) else _own_partitions(weights)
    return X, list(zip(_own_partitions(X), counts, strict=True))


def birch(
    X: Any,
    n_clusters: int | None,
    *,
    weights: Any = None,
    method: Any = "ward",
    treat_as: str | None = None,
    refine_passes: int = 3,
    outlier_factor: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **tree_options: Any,
) -> CentroidClustering:
    """`covey.birch` on a Dask array or frame: the centres now, and ``labels`` lazily.

    Each partition gets a tree, the trees merge in a fixed order, phase 3 runs here on ``n_jobs``
    threads, and phase 4 runs on the partitions. X is read once, and once more for each pass, so
    persist it if it is costly to compute. The result depends on the partitions, not the scheduler.

    >>> import dask.array as da
    >>> X = da.from_array(np.array([[0], [2], [10], [12]]), chunks=2)
    >>> covey.distributed.birch(X, 2).labels.compute()
    array([0, 0, 1, 1])
    """
    plan = Plan(n_clusters, method, treat_as, refine_passes, outlier_factor, tree_options)
    is_declared = isinstance(X, Points)
    X, parts = _by_rows(X, weights)
    with ThreadPool(n_jobs, progress) as pool:
        pool.stage("passes", plan.passes + 1)
        tree = _reduce(
            _merge,
            [
                dask.delayed(_summarise)(i, *p, plan.tree_options, is_declared)
                for i, p in enumerate(parts)
            ],
        )
        start = plan.cluster(tree, n_jobs, False)
        centres = replace(start._centres, outlier_factor=plan.outlier_factor)
        pool.advance(1)

        def step(centres: Centres) -> tuple[Centres, bytes]:
            shared = as_it_is(centres)
            moments, digest = _reduce(_add, [dask.delayed(_sums)(*p, shared) for p in parts])
            pool.advance(1)
            return centres.moved(moments, centres.ancestors), digest

        centres = moved_to_rest(centres, plan.passes, step)[0]

    label = partial(_label, centres=CentroidClustering(centres, start.entry_labels, None)._predict)
    if isinstance(X, da.Array):
        labels = X.map_blocks(label, drop_axis=1, meta=np.empty(0, np.intp))
    else:
        labels = X.map_partitions(label, meta=("label", np.intp))
    result = LazyClustering(centres, start.entry_labels, start.dendrogram, labels)
    result._lazy_weights = weights
    return result
