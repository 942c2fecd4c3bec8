"""Fitting nested centres, from the top down.

Each level starts from cuts of Ward trees, one for each cluster of the level above. Lloyd's
iteration then moves all the levels so far together. That is done on a sample that grows with the
level, and only the last passes read every row.
"""

import math
from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from covey._clusters.batches import Blocks
from covey._clusters.lloyd import Lloyd
from covey._clusters.reading import Reading
from covey._data.moments import moments_of
from covey._taxonomy.nested import NestedCentres
from covey._taxonomy.prices import Prices, chance_shift
from covey._taxonomy.sample import Sample
from covey._taxonomy.trees import split
from covey._utils.arguments import as_count
from covey._utils.arrays import (
    Floats,
    Indices,
    group_totals,
    index_range,
    index_zeros,
    ones_for_none,
)
from covey._utils.thread_pool import ThreadPool

_TOP, _BRANCHING, _MAX_ROWS_PER_LEAF, _MAX_LEAVES = 10, 5, 250, 10_000
# The rows of a level's trees, and of its passes: at least so many, and so many for each cluster.
_TREE_ROWS, _TREE_ROWS_EACH = 10_000, 16
_SAMPLED_ROWS, _SAMPLED_ROWS_EACH = 25_000, 64
# A level ends after so many passes, or one that moves this share of the rows.
_PASSES, _TOLERANCE = 10, 0.01
# The last passes, over all the rows, read about so many in all.
_LAST_ROWS = 3_000_000
# Fewer rows go on until they are at rest.
_FEW_ROWS, _PASSES_OF_FEW = 10_000, 300
# Rows of length 1 that are multiples of each other can differ by rounding.
_ROUNDING = 1e-28


def as_levels(levels: Any) -> list[int] | None:
    if levels is None:
        return None
    if isinstance(levels, str) or not (isinstance(levels, Integral) or np.iterable(levels)):
        raise TypeError(
            f"levels must be a count of clusters, or several such as (10, 50), not {levels!r}"
        )
    listed = [levels] if isinstance(levels, Integral) else list(levels)
    counts = [as_count(count, "each of levels") for count in listed]
    if not counts or any(coarse >= fine for coarse, fine in pairwise(counts)):
        raise ValueError(
            f"levels must rise, from the coarsest to the finest, as (10, 50) does, not {levels!r}"
        )
    return counts


def usual_levels(n: int) -> list[int]:
    counts = [min(_TOP, max(round(math.sqrt(n / 2)), 1))]
    while n > _MAX_ROWS_PER_LEAF * counts[-1] and counts[-1] < _MAX_LEAVES:
        counts.append(_BRANCHING * counts[-1])
    if counts[-1] <= _MAX_LEAVES:
        return counts
    return [_MAX_LEAVES // _BRANCHING**depth for depth in reversed(range(len(counts) - 1))]


def _with_level(
    above: NestedCentres | None, count: int, sample: Sample, size: int, pool: ThreadPool
) -> NestedCentres:
    """With fewer clusters, if that many rows of the sample are too alike."""
    blocks, reading = sample.first(size), sample.reading
    rows, weights = reading.rows(blocks.points), ones_for_none(blocks.weights, blocks.n_rows)
    labels = index_zeros(len(rows)) if above is None else above.placed(blocks, pool).labels
    n_parents = 1 if above is None else len(above.paths)
    least = _ROUNDING * weights.sum() * reading.scales_rows
    parts = split(rows, weights, labels, count - n_parents, least, pool)
    leaves = moments_of(rows, parts, int(parts.max()) + 1, weights, pool)
    if above is None:
        return NestedCentres(reading.fitted_metric, leaves, index_range(len(leaves))[:, None])
    # A parent that has no row here is its own only child.
    unseen = np.setdiff1d(index_range(n_parents), labels)
    parents = np.append(labels[np.unique(parts, return_index=True)[1]], unseen)
    paths = np.column_stack([above.paths[parents], index_range(len(parents))])
    return replace(above, leaves=leaves.followed_by(above.leaves.take(unseen)), paths=paths)


def _settled(
    centres: NestedCentres, blocks: Blocks, n_rows: int, passes: int, pool: ThreadPool
) -> tuple[NestedCentres, Indices]:
    """A leaf that no refill could give a row is dropped."""
    is_small = n_rows < _FEW_ROWS
    lloyd = Lloyd(blocks, pool, refills=True, tolerance=0 if is_small else _TOLERANCE)
    centres, labels = lloyd.run(centres, _PASSES_OF_FEW if is_small else passes)
    while not (sizes := np.bincount(labels, minlength=len(centres.paths))).all():
        centres = centres.of_leaves(np.flatnonzero(sizes))
        labels = centres.placed(blocks, pool).labels
    return centres, labels


def fitted(
    blocks: Blocks, reading: Reading, levels: list[int] | None, pool: ThreadPool
) -> tuple[NestedCentres, Prices, Indices]:
    """With each row's leaf. Usual levels stop where the distinct rows run out."""
    sample = Sample(blocks, reading)
    n, counts = len(sample), levels or usual_levels(len(sample))
    if n < counts[-1]:
        raise ValueError(
            f"levels asks for {counts[-1]} clusters, but X has only {n} rows"
            if n
            else "X has no rows"
        )
    sizes = [max(_SAMPLED_ROWS, _SAMPLED_ROWS_EACH * count) for count in counts]
    sample.gather(sizes[-1])
    passes = min(max(_LAST_ROWS // n, 1), _PASSES)
    work = [_PASSES * min(size, n) * count for size, count in zip(sizes, counts, strict=True)]
    work.append((passes + 1) * n * counts[-1])
    centres = None
    for depth, (count, size) in enumerate(zip(counts, sizes, strict=True)):
        with pool.part(work[depth] / sum(work[depth:])):
            tree_size, above = max(_TREE_ROWS, _TREE_ROWS_EACH * count), centres
            with pool.part(0.1):
                centres = _with_level(above, count, sample, tree_size, pool)
            while len(centres.paths) < count and tree_size < n:
                centres = pool.unseen(
                    _with_level, above, count, sample, tree_size := 4 * tree_size, pool
                )
            if len(centres.paths) < count and levels is not None:
                raise ValueError(
                    f"levels asks for {count} clusters, but X has only {len(centres.paths)} "
                    "distinct rows"
                )
            if above is not None and len(centres.paths) == len(above.paths):
                centres = above
                break
            rows = sample.first(max(size, tree_size))
            centres, labels = _settled(centres, rows, rows.n_rows, _PASSES, pool)
    assert centres is not None
    chance = chance_shift(reading.rows(rows.points), labels, centres.leaves, pool)
    weights = group_totals(rows.points.first_copies(), sample.weights[sample.rows(rows.n_rows)])
    unit = float(np.sum(weights**2) / weights.sum())
    del sample, rows
    centres, labels = _settled(centres.in_order(), blocks, n, passes, pool)
    return centres, pool.unseen(Prices.of, centres, unit, chance, pool), labels


def limit_for(share: float, squares: Floats, weights: Floats | None) -> float:
    """The least of the squares that at most this share of the rows exceed."""
    order = np.argsort(-squares)
    beyond = np.cumsum(ones_for_none(weights, len(squares))[order])
    place = beyond.searchsorted(share * beyond[-1] * (1 + 1e-12), "right")
    return float(squares[order[min(int(place), len(order) - 1)]])
