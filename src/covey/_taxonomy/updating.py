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
from covey._data.moments import AnyRows, Moments, moments_of, squares_to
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


class _Proposals:
    """The nodes of the Ward tree of some rows, each of which could be a new cluster.

    `squares` are the rows' distances to their old centres. A group gains what its rows save, less
    `per_row` for each. Its two parts stay together if they are no farther apart than that.
    """

    def __init__(
        self, rows: AnyRows, weights: Floats, squares: Floats, per_row: float, pool: ThreadPool
    ) -> None:
        Z, sizes = ward_tree(rows, weights, pool), weights.tolist()
        self.children = Z[:, :2].astype(np.intp).tolist()
        self.gains, self.counts = (
            (weights * (squares - per_row)).tolist(),
            _counts(weights).tolist(),
        )
        self.n, self.is_whole = len(rows), [True] * len(rows)
        for (a, b), cost in zip(self.children, Z[:, 2].tolist(), strict=True):
            sizes.append(sizes[a] + sizes[b])
            self.counts.append(self.counts[a] + self.counts[b])
            self.gains.append(self.gains[a] + self.gains[b] - cost)
            self.is_whole.append(cost * sizes[-1] <= per_row * sizes[a] * sizes[b])

    def groups(self, price: float, min_rows: int) -> Indices:
        """For each row its group, or -1: the nodes that together gain most beyond their prices."""
        price = price or sum(self.gains[: self.n]) / 10  # old rows that were all equal set no scale
        is_group, best = [], list[float]()
        for node, (gain, count) in enumerate(zip(self.gains, self.counts, strict=True)):
            apart = sum(best[child] for child in self._children_of(node))
            rival = 0 if self.is_whole[node] else apart
            is_group.append(count >= min_rows and gain - price > rival)
            best.append(gain - price if is_group[-1] else apart)
        groups, n_groups = [-1] * len(best), 0
        for node in reversed(range(len(best))):
            if groups[node] < 0 and is_group[node]:
                groups[node], n_groups = n_groups, n_groups + 1
            for child in self._children_of(node):
                groups[child] = groups[node]
        return np.array(groups[: self.n], np.intp)

    def _children_of(self, node: int) -> list[int]:
        return self.children[node - self.n] if node >= self.n else []


def _counts(weights: Floats) -> Floats:
    """A light row is still a row."""
    return np.maximum(weights, 1)


def _with_leaves(
    old: NestedCentres, new: Moments, prices: Prices, share: float, unit: float, pool: ThreadPool
) -> NestedCentres:
    """Level by level upwards, until each has an old ancestor, whose path it then shares."""
    counts = old.counts
    by_level = prices.at(max(share, _MIN_SHARE), unit)
    paths = index_full(len(new), len(counts), fill=-1)
    paths[:, -1], rising = counts[-1] + index_range(len(new)), new
    for depth in reversed(range(len(counts) - 1)):
        leaves = np.flatnonzero(paths[:, depth] < 0)
        if not len(leaves):
            break
        level, firsts = old.moments[depth], np.unique(old.paths[:, depth], return_index=True)[1]
        search = search_of([level.means], index_range(len(level))[:, None])
        nearest, squares = search.nearest(rising.means, pool, measures=True)
        proposals = _Proposals(rising.means, rising.weights, squares, prices.per_row[depth], pool)
        groups = proposals.groups(by_level[depth], 1)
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
    proposals = _Proposals(rows, weights, squares, prices.per_row[-1], pool)
    share = batch.weights.sum() / prices.weight
    groups = proposals.groups(prices.at(share, unit)[-1], _MIN_ROWS)
    # A flood of one new topic is to have leaves as large as the old, though its batch is light.
    flood = weights[groups >= 0].sum() * len(old.paths) / (_FLOOD * old.leaves.weights.sum())
    if min(flood, 1) > share:
        coarser = proposals.groups(prices.at(share := min(flood, 1), unit)[-1], _MIN_ROWS)
        groups = groups if coarser.max() < 0 else coarser
    if groups.max() < 0:
        return old
    new = moments_of(rows, groups, int(groups.max()) + 1, weights, pool)
    return _with_leaves(old, new, prices, share, unit, pool)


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
        sizes = _counts(ones_for_none(blocks.weights, len(labels)))
        is_kept = is_old | (group_totals(labels + 1, sizes, len(is_old) + 1)[1:] >= _MIN_ROWS)
        if is_kept.all():
            return moved, labels
        centres = centres.of_leaves(np.flatnonzero(is_kept))
