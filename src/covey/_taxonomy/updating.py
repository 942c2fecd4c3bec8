"""Updating nested centres with a batch, from their moments alone.

New leaves are sought only among the rows of the leaves whose part of the batch is unlike their past,
so a batch like the old rows makes none, however large it is. They are the nodes of those rows' Ward
tree that save most beyond their price. The new leaves then get new parents by the same rule, or else
the nearest old ones. Lloyd's iteration on the batch settles them, with the old rows as moments.
"""

from dataclasses import replace

import numpy as np

from covey._clusters.batches import Blocks
from covey._clusters.lloyd import Lloyd
from covey._data.moments import Moments, moments_of, squares_to
from covey._neighbors.centres import search_of
from covey._taxonomy.nested import NestedCentres
from covey._taxonomy.prices import Prices, merge_costs
from covey._taxonomy.sample import Sample
from covey._taxonomy.trees import ward_tree
from covey._utils.arrays import (
    Floats,
    Indices,
    Mask,
    group_totals,
    index_full,
    index_range,
    index_zeros,
    ones_for_none,
)
from covey._utils.thread_pool import ThreadPool

# New rows lie a little wider than those that were fitted. Beyond this they are in doubt.
_WIDER = 1.25
# New rows that would fill this many leaves pay the full price.
_FLOOD = 10
# Above the leaves, a light batch pays as if it had this share of the fitted weight.
_MIN_SHARE = 0.2
_MIN_ROWS = 5
_TREE_ROWS = 30_000
_PASSES, _TOLERANCE = 5, 0.005


def _gainful_groups(
    Z: Floats, savings: Floats, price: float, sizes: Floats | None = None
) -> Indices:
    """For each row of a Ward tree its new group, or -1.

    A group gains its rows' weighted savings, less its own squares. With `sizes`, it is not tiny.
    """
    n, gains = len(savings), savings.tolist()
    price = price or sum(gains) / 10  # the old rows were all equal, and so set no scale
    counts = [_MIN_ROWS] * n if sizes is None else sizes.tolist()
    # By node: whether it is best as one group, and the most that its groups gain beyond their prices.
    is_group = [
        gain > price and count >= _MIN_ROWS for gain, count in zip(gains, counts, strict=True)
    ]
    best = [(gain - price) * is_one for gain, is_one in zip(gains, is_group, strict=True)]
    children = Z[:, :2].astype(np.intp).tolist()
    for (a, b), cost in zip(children, Z[:, 2].tolist(), strict=True):
        gains.append(gains[a] + gains[b] - cost)
        counts.append(counts[a] + counts[b])
        is_group.append(counts[-1] >= _MIN_ROWS and gains[-1] - price > best[a] + best[b])
        best.append(gains[-1] - price if is_group[-1] else best[a] + best[b])
    groups, count = [-1] * len(gains), 0
    for node in reversed(range(len(gains))):
        if groups[node] < 0 and is_group[node]:
            groups[node], count = count, count + 1
        for child in children[node - n] if node >= n else ():
            groups[child] = groups[node]
    return np.array(groups[:n], np.intp)


def _with_leaves(
    old: NestedCentres, new: Moments, prices: Floats, per_row: Floats, pool: ThreadPool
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
        savings = rising.weights * (squares - per_row[depth])
        groups = _gainful_groups(
            ward_tree(rising.means, rising.weights, pool), savings, prices[depth]
        )
        own = paths[leaves, depth + 1] - counts[depth + 1]
        paths[leaves, : depth + 1] = old.paths[firsts[nearest[own]], : depth + 1]
        leaves, own = leaves[groups[own] >= 0], own[groups[own] >= 0]
        paths[leaves, :depth], paths[leaves, depth] = -1, counts[depth] + groups[own]
        chosen = np.flatnonzero(groups >= 0)
        rising = rising.take(chosen).pooled(groups[chosen], int(groups.max()) + 1)
    return replace(
        old, leaves=old.leaves.followed_by(new), paths=np.concatenate([old.paths, paths])
    )


def _are_unlike(
    batch: Moments, leaves: Moments, prices: Prices, unit: float, pool: ThreadPool
) -> Mask:
    """By leaf, whether its rows of the batch lie off its centre, or wider, by more than chance."""
    variances = prices.chance * np.maximum(leaves.variances, prices.variances[-1])
    squares = squares_to(batch.means, leaves.means, index_range(len(leaves)), pool)
    is_shifted = merge_costs(batch.weights, leaves.weights, squares) > unit * variances
    return is_shifted | (
        batch.squares > variances * (unit + batch.weights / prices.chance * _WIDER)
    )


def _grown(old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool) -> NestedCentres:
    """With any new leaves, whose moments are those of a sample of their rows."""
    labels = replace(old, limit=np.inf).placed(blocks, pool, sums=(sums := old.sums())).labels
    if not len(labels):
        return old
    # Chance goes by the rows, whatever they weigh.
    batch, unit = sums.moments(), 1.0 if blocks.weights is None else float(blocks.weights.mean())
    doubted = np.flatnonzero(_are_unlike(batch, old.leaves, prices, unit, pool)[labels])
    if not len(doubted):
        return old
    chosen = (sample := Sample(blocks, old.reading, doubted)).first(_TREE_ROWS)
    rows, weights = old.reading.rows(chosen.points), ones_for_none(chosen.weights, chosen.n_rows)
    squares = squares_to(rows, old.leaves.means, labels[sample.rows(_TREE_ROWS)], pool)
    tree = ward_tree(rows, weights, pool), weights * (squares - prices.per_row[-1])
    share, sizes = batch.weights.sum() / prices.weight, np.maximum(weights, 1)
    groups = _gainful_groups(*tree, prices.at(share, unit)[-1], sizes)
    # A flood of one new topic is to have leaves as large as the old, though its batch is light.
    flood = weights[groups >= 0].sum() * len(old.paths) / (_FLOOD * old.leaves.weights.sum())
    if min(flood, 1) > share:
        coarser = _gainful_groups(*tree, prices.at(share := min(flood, 1), unit)[-1], sizes)
        groups = groups if coarser.max() < 0 else coarser
    if groups.max() < 0:
        return old
    new = moments_of(rows, groups, int(groups.max()) + 1, weights, pool)
    return _with_leaves(old, new, prices.at(max(share, _MIN_SHARE), unit), prices.per_row, pool)


def updated(
    old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool
) -> tuple[NestedCentres, Indices]:
    """With the leaves of the batch's rows. A new leaf that ends with too few of those is dropped."""
    centres = pool.unseen(_grown, old, prices, blocks, pool)
    if not blocks.n_rows:
        return old, index_zeros(0)
    while True:
        leaves, is_old = centres.leaves, index_range(len(centres.paths)) < len(old.paths)
        earlier = Moments(leaves.weights * is_old, leaves.means, leaves.squares * is_old)
        lloyd = Lloyd(blocks, pool, tolerance=_TOLERANCE, earlier=earlier)
        moved, labels = lloyd.run(centres, _PASSES)
        sizes = np.maximum(ones_for_none(blocks.weights, len(labels)), 1)
        is_kept = is_old | (group_totals(labels + 1, sizes, len(is_old) + 1)[1:] >= _MIN_ROWS)
        if is_kept.all():
            return moved, labels
        centres = centres.of_leaves(np.flatnonzero(is_kept))
