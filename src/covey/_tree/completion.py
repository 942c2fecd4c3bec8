"""The whole tree of one that `max_height` stopped, under a reducible method."""

import copy
import math

import numpy as np

from covey._data.dataset import Space
from covey._linkage.build import build_linkage, merges_of
from covey._linkage.engines.forest import by_shortlists
from covey._linkage.merges import Merges, by_height
from covey._linkage.merging import linkage_matrix
from covey._linkage.methods import METHODS
from covey._linkage.params import Task
from covey._tree.cuts import by_height as cut_at
from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._utils.arrays import Floats, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team


def _by_means(task: Task, space: Space, shape: Shape) -> Merges:
    """Ward's later merges are those of the clusters' means, with their weights."""
    labels, count, _ = cut_at(shape, math.inf)
    centres = space.centres(labels, count, task.sizes)
    assert centres is not None
    later = merges_of(task.among(centres.sizes), centres.space)
    return later.renamed(np.unique(labels, return_index=True)[1])


def _resumed(task: Task, space: Space, shape: Shape, stopped_at: float) -> Floats:
    count = shape.n - shape.fewest_clusters
    # A union's first leaf is that of its first child, so it serves as a slot.
    first, second = shape.leaves[shape.starts[shape.children[:count].T]].copy()
    made = Merges(first, second, shape.heights[:count])
    if task.method.reduction is None:
        later = _by_means(task, space, shape)
    else:
        merges = by_shortlists(task, space, made)
        later = by_height(
            merges.take(index_range(len(merges.heights))[count:]), task.method, task.n
        )
    np.maximum(later.heights, math.nextafter(stopped_at, math.inf), out=later.heights)
    return linkage_matrix(task.n, *Merges.joined([made, later]))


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
        with Team(n_jobs) as team:
            task = Task(METHODS[tree.method], shape.n, Budget.of(None), team, tree._weights)
            space = observations.space(team)
            Z = build_linkage(task, space)
            if np.any(cut_at(Shape.of(Z, "Z"), height).labels != cut_at(shape, height).labels):
                Z = _resumed(task, space, shape, height)
    whole = copy.copy(tree)
    whole.linkage_matrix, whole.max_height = Z, None
    return whole
