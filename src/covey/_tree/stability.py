"""How well each cluster comes back on subsets of the rows (Hennig, 2007)."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from covey._data.dataset import Dataset
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.sparse_distances import SparseDistances
from covey._linkage.build import build_linkage, linkage_of_sparse
from covey._linkage.params import LinkageParams
from covey._tree.recipe import on_rows
from covey._tree.resampling import summed_trials
from covey._tree.rules import Leaves, Rule
from covey._tree.shape import Shape
from covey._tree.stopped import UnprovenError
from covey._utils.arrays import Floats, Indices, group_sizes
from covey._utils.thread_pool import ThreadPool

Source: TypeAlias = Dataset | SparseDistances


def best_jaccard(ours: Indices, count: int, theirs: Indices) -> Floats:
    """For each of our clusters, the greatest index with one of theirs. -1 is in no cluster."""
    is_in_both, width = (ours >= 0) & (theirs >= 0), int(theirs.max()) + 2
    cells, shared = np.unique((ours * width + theirs)[is_in_both], return_counts=True)
    our, their = np.divmod(cells, width)
    unions = np.bincount(ours + 1)[our + 1] + np.bincount(theirs + 1)[their + 1] - shared
    best = np.zeros(count)
    np.maximum.at(best, our, shared / unions)
    return best


def _no_pairs() -> PairwiseDistances:
    raise ValueError("the hybrid cut needs every distance; pass a dense matrix as distances=")


def _labels_of(params: LinkageParams, part: Source, rule: Rule) -> Indices:
    """The tree stops at `params.max_height`, unless the cut turns out to need more of it."""
    if isinstance(part, SparseDistances):
        Z, pairs = linkage_of_sparse(params, part), _no_pairs
    else:
        Z, pairs = build_linkage(params, part), part.pairs
    leaves = Leaves(pairs, params.weights, None if params.cores is None else params.cores.distances)
    try:
        return rule.cut(Shape.of(Z, "Z"), params.max_height, leaves, params.pool).labels
    except UnprovenError:
        return _labels_of(replace(params, max_height=math.inf), part, rule)


def stability(
    labels: Indices,
    count: int,
    params: LinkageParams,
    source: Source,
    rule: Rule,
    size: int,
    n_resamples: int,
    seed: int,
) -> Floats:
    """The mean is over the subsets, of that size, that hold some of the cluster."""
    source = source.remembering(params.budget) if isinstance(source, Dataset) else source

    def trial(rng: np.random.Generator, pool: ThreadPool) -> Floats:
        rows = np.sort(rng.permutation(params.n)[:size])
        ours = labels[rows]
        theirs = _labels_of(on_rows(params, rows, pool), source.take(rows), rule)
        is_drawn = group_sizes(ours, count) > 0
        return np.stack([best_jaccard(ours, count, theirs), is_drawn])

    coordinates = source.coordinates() if isinstance(source, Dataset) else None
    cells = 0 if coordinates is None else size * coordinates.points.shape[1]
    totals, times = summed_trials(trial, n_resamples, seed, params, cells)
    return np.asarray(np.where(times > 0, totals / np.maximum(times, 1), np.nan))
