"""The whole tree of one that `max_height` stopped, under a reducible method."""

import copy
import math

import numpy as np

from covey._data.dataset import Dataset
from covey._linkage.build import build_linkage, merges_of
from covey._linkage.engines.forest import by_neighbor_lists
from covey._linkage.merges import Merges, by_height
from covey._linkage.merging import linkage_matrix
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._tree.cuts import by_height as cut_at
from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._utils.arrays import Floats, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


def _by_means(params: LinkageParams, dataset: Dataset, shape: Shape) -> Merges:
    """Ward's later merges are those of the clusters' means, with their weights."""
    labels, count, _ = cut_at(shape, math.inf)
    centres = dataset.centres(labels, count, params.sizes)
    assert centres is not None
    later = merges_of(params.among(centres.sizes), centres.dataset)
    return later.renamed(np.unique(labels, return_index=True)[1])


def _resumed(params: LinkageParams, dataset: Dataset, shape: Shape, stopped_at: float) -> Floats:
    count = shape.n - shape.fewest_clusters
    # A union's first leaf is that of its first child, so it serves as a slot.
    first, second = shape.leaves[shape.starts[shape.children[:count].T]].copy()
    made = Merges(first, second, shape.heights[:count])
    if params.method.reduction is None:
        later = _by_means(params, dataset, shape)
    else:
        merges = by_neighbor_lists(params, dataset, made)
        later = by_height(
            merges.take(index_range(len(merges.heights))[count:]), params.method, params.n
        )
    np.maximum(later.heights, math.nextafter(stopped_at, math.inf), out=later.heights)
    return linkage_matrix(params.n, *Merges.joined([made, later]))


def completed(tree: Dendrogram, n_jobs: int | None) -> Dendrogram:
    """It has the stopped tree's clusters.

    A fresh start is quickest, and has them unless it breaks a tie in another way.
    """
    observations, shape, height = tree._observations, tree._shape, tree.max_height
    assert observations is not None
    assert tree.method is not None
    assert height is not None
    Z = tree.linkage_matrix
    if shape.fewest_clusters > 1:
        with ThreadPool(n_jobs) as pool:
            params = LinkageParams(
                METHODS[tree.method], shape.n, Budget.of(None), pool, tree._weights
            )
            dataset = params.measured(observations.dataset(pool))
            Z = build_linkage(params, dataset)
            if np.any(cut_at(Shape.of(Z, "Z"), height).labels != cut_at(shape, height).labels):
                Z = _resumed(params, dataset, shape, height)
    whole = copy.copy(tree)
    whole.linkage_matrix, whole.max_height = Z, None
    return whole
