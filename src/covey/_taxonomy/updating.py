"""Updating nested centres with a batch, from their moments alone.

A level has a price: the squares that one more cluster must save. New leaves are sought only among
the rows of the leaves whose share of the batch is unlike their past, so a batch like the old rows
makes none, however large it is. They are the nodes of those rows' Ward tree that save most beyond
the price. The new leaves then get new parents by the same rule, or else the nearest old ones.
"""

from dataclasses import dataclass, replace

import numpy as np

from covey._clusters.batches import Blocks
from covey._clusters.lloyd import Lloyd
from covey._data.moments import AnyRows, Moments, dataset_of, moments_of, squares_to
from covey._neighbors.centres import search_of
from covey._neighbors.registry import index_of
from covey._taxonomy.nested import NestedCentres
from covey._taxonomy.sample import Sample
from covey._taxonomy.trees import ward_tree
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, group_sizes, index_full, index_range, ones_for_none
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

# Merging two samples of one cluster costs about its variance. A shift costs this many times more.
_SHIFT = 4
_MIN_ROWS = 5
_TREE_ROWS = 30_000
_PASSES, _TOLERANCE = 5, 0.005
DISCOUNT = 1


def _merge_costs(first: Moments, second: Moments, others: Indices, pool: ThreadPool) -> Floats:
    """Of each group of the first with one of the second."""
    own, theirs = first.weights, second.weights[others]
    squares = squares_to(first.means, second.means, others, pool)
    return squares * (own * theirs / np.maximum(own + theirs, np.finfo(float).tiny))


@saved_as("prices")
@dataclass
class Prices:
    by_level: Floats
    # Of the rows that were fitted. A heavier batch pays in proportion.
    weight: float

    def _check(self) -> None:
        require(self.weight > 0 and np.all(self.by_level >= 0), "the prices are damaged")

    @classmethod
    def of(cls, centres: NestedCentres, pool: ThreadPool) -> "Prices":
        """What a cluster typically saves against its nearest. If the clusters lie far apart, that
        would refuse a small group that lies as far, so it is at most a cluster's own squares."""
        prices = []
        for level in centres.moments:
            bounds = [level.squares.mean()]
            if len(level) > 1:
                nearest = index_of(dataset_of(level.means), pool).lists(1)[0][:, 0].copy()
                bounds.append(np.median(_merge_costs(level, level, nearest, pool)))
            prices.append(min([bound for bound in bounds if bound > 0], default=0))
        return cls(np.array(prices, np.float64), float(centres.leaves.weights.sum()))


def _gainful_groups(
    rows: AnyRows, weights: Floats, squares: Floats, price: float, min_rows: int, pool: ThreadPool
) -> Indices:
    """For each row its new group, or -1. Without one, it has these squares."""
    n, Z = len(rows), ward_tree(rows, weights, pool)
    gains = (weights * squares).tolist()
    price = price or sum(gains) / 10  # the old rows were all equal, and so set no scale
    sizes = np.maximum(weights * (min_rows > 1), 1).tolist()
    # By node: the most that groups within it can gain beyond their prices, and if it is the one.
    is_group = [gain > price and size >= min_rows for gain, size in zip(gains, sizes, strict=True)]
    best = [(gain - price) * is_one for gain, is_one in zip(gains, is_group, strict=True)]
    children = Z[:, :2].astype(np.intp).tolist()
    for (a, b), cost in zip(children, Z[:, 2].tolist(), strict=True):
        gains.append(gains[a] + gains[b] - cost)
        sizes.append(sizes[a] + sizes[b])
        is_group.append(sizes[-1] >= min_rows and gains[-1] - price > best[a] + best[b])
        best.append(gains[-1] - price if is_group[-1] else best[a] + best[b])
    groups, count = [-1] * len(gains), 0
    for node in reversed(range(len(gains))):
        if groups[node] < 0 and is_group[node]:
            groups[node], count = count, count + 1
        for child in children[node - n] if node >= n else ():
            groups[child] = groups[node]
    return np.array(groups[:n], np.intp)


def _with_leaves(
    old: NestedCentres, new: Moments, prices: Floats, pool: ThreadPool
) -> NestedCentres:
    """Level by level upwards, until each has an old ancestor, whose path it then shares."""
    counts = old.counts
    paths = index_full(len(new), len(counts), fill=-1)
    paths[:, -1], rising = counts[-1] + index_range(len(new)), new
    for depth in reversed(range(len(counts) - 1)):
        leaves = np.flatnonzero(paths[:, depth] < 0)
        if not len(leaves):
            break
        level, firsts = old.moments[depth], np.unique(old.paths[:, depth], return_index=True)[1]
        search = search_of([level.means], index_range(len(level))[:, None])
        nearest, squares = search.nearest(rising.means, pool, measures=True)
        groups = _gainful_groups(rising.means, rising.weights, squares, prices[depth], 1, pool)
        own = paths[leaves, depth + 1] - counts[depth + 1]
        paths[leaves, : depth + 1] = old.paths[firsts[nearest[own]], : depth + 1]
        leaves, own = leaves[groups[own] >= 0], own[groups[own] >= 0]
        paths[leaves, :depth], paths[leaves, depth] = -1, counts[depth] + groups[own]
        chosen = np.flatnonzero(groups >= 0)
        rising = rising.take(chosen).pooled(groups[chosen], int(groups.max()) + 1)
    return replace(
        old, leaves=old.leaves.followed_by(new), paths=np.concatenate([old.paths, paths])
    )


def _new_leaves(
    old: NestedCentres,
    labels: Indices,
    batch: Moments,
    price: float,
    blocks: Blocks,
    pool: ThreadPool,
) -> Moments | None:
    leaves = old.leaves
    variances = np.maximum(leaves.variances, leaves.squares.sum() / leaves.weights.sum())
    shifts = _merge_costs(batch, leaves, index_range(len(leaves)), pool)
    is_unlike = (shifts > _SHIFT * variances) | (batch.squares > batch.weights * variances + price)
    if not is_unlike[labels].any():
        return None
    sample = Sample(blocks, old.reading, np.flatnonzero(is_unlike[labels]))
    chosen = sample.first(_TREE_ROWS)
    rows, weights = old.reading.rows(chosen.points), ones_for_none(chosen.weights, chosen.n_rows)
    squares = squares_to(rows, leaves.means, labels[sample.rows(_TREE_ROWS)], pool)
    groups = _gainful_groups(rows, weights, squares, price, _MIN_ROWS, pool)
    return (
        None if groups.max() < 0 else moments_of(rows, groups, int(groups.max()) + 1, weights, pool)
    )


def updated(
    old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool
) -> tuple[NestedCentres, Indices]:
    """With the leaves of the batch's rows."""
    with pool.part(0.2):
        labels = replace(old, limit=np.inf).placed(blocks, pool, sums=(sums := old.sums())).labels
    if not len(labels):
        return old, labels
    batch, centres = sums.moments(), old
    by_level = DISCOUNT * prices.by_level * max(batch.weights.sum() / prices.weight, 1)
    if (
        new := pool.unseen(_new_leaves, old, labels, batch, by_level[-1], blocks, pool)
    ) is not None:
        centres = pool.unseen(_with_leaves, old, new, by_level, pool)
    n_old = len(old.paths)
    while True:
        is_old = index_range(len(centres.paths)) < n_old
        leaves = centres.leaves
        earlier = Moments(leaves.weights * is_old, leaves.means, leaves.squares * is_old)
        moved, labels = Lloyd(blocks, pool, False, _TOLERANCE, earlier).run(centres, _PASSES)
        is_kept = is_old | (group_sizes(labels, len(is_old)) > 0)
        if is_kept.all():
            return moved, labels
        centres = centres.of_leaves(np.flatnonzero(is_kept))
