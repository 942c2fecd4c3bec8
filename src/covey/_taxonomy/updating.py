"""Updating nested centres with a batch, from their moments alone.

New leaves are sought only among the rows of the leaves whose part of the batch is unlike their
past, so a batch like the old rows makes none, however large it is. They are the nodes of those
rows' Ward tree that save most beyond their price. The new leaves then get new parents by the same
rule, or else the nearest old ones. Lloyd's iteration on the batch settles them, with the old rows
as moments.
"""

from dataclasses import replace

import numpy as np

from covey._clusters.batches import Blocks, count_rows
from covey._clusters.lloyd import Lloyd
from covey._data.moments import Moments, moments_of, squares_to
from covey._neighbors.centres import search_of_level
from covey._taxonomy.nested import NestedCentres
from covey._taxonomy.prices import Prices, merge_costs
from covey._taxonomy.proposals import MIN_ROWS, Chance, Proposals
from covey._taxonomy.sample import Sample
from covey._utils.arrays import (
    Floats,
    Indices,
    group_totals,
    index_full,
    index_range,
    index_zeros,
    ones_for_none,
)
from covey._utils.thread_pool import ThreadPool

# New rows lie a little wider than those that were fitted. Beyond this they are in doubt.
_WIDER = 1.25
# New rows that would fill this many leaves, or this share of them all, pay the full price.
_FLOOD, _FLOOD_SHARE = 10, 0.1
# Above the leaves, a light batch pays as if it had this share of the fitted weight.
_MIN_SHARE = 0.2
_TREE_ROWS = 30_000
_PASSES, _TOLERANCE = 5, 0.005


def _counts(weights: Floats) -> Floats:
    """A light row is still a row."""
    return np.maximum(weights, 1)


def _with_leaves(
    old: NestedCentres, new: Moments, prices: Prices, share: float, pool: ThreadPool
) -> NestedCentres:
    """Level by level upwards, until each has an old ancestor, whose path it then shares."""
    counts, by_level = old.counts, prices.at(max(share, _MIN_SHARE))
    paths = index_full(len(new), len(counts), fill=-1)
    paths[:, -1], rising = counts[-1] + index_range(len(new)), new
    for depth in reversed(range(len(counts) - 1)):
        leaves = np.flatnonzero(paths[:, depth] < 0)
        if not len(leaves):
            break
        level, firsts = old.moments[depth], np.unique(old.paths[:, depth], return_index=True)[1]
        nearest, squares = search_of_level(level.means).nearest(rising.means, pool, measures=True)
        proposals = Proposals(
            rising.means, rising.weights, squares, prices, depth, pool, rising.squares
        )
        groups = proposals.groups(by_level[depth])
        own = paths[leaves, depth + 1] - counts[depth + 1]
        paths[leaves, : depth + 1] = old.paths[firsts[nearest[own]], : depth + 1]
        leaves, own = leaves[groups[own] >= 0], own[groups[own] >= 0]
        paths[leaves, :depth], paths[leaves, depth] = -1, counts[depth] + groups[own]
        chosen = np.flatnonzero(groups >= 0)
        rising = rising.take(chosen).pooled(groups[chosen], int(groups.max()) + 1)
    return replace(
        old, leaves=old.leaves.followed_by(new), paths=np.concatenate([old.paths, paths])
    )


class _Doubts:
    """Which leaves' rows of a batch lie off the centre, or wider, by more than chance.

    Chance goes by distinct rows: one of weight w counts as one draw of w, and not as w draws. But a
    row that is unlike its leaf's, or outweighs half of them, is no chance, and counts in full.
    A row beyond its leaf's reach is left out of `batch`, and is in doubt on its own.
    """

    def __init__(self, leaves: Moments, batch: Moments, prices: Prices, pool: ThreadPool) -> None:
        self.leaves, self.batch, self.prices = leaves, batch, prices
        self.variances = np.maximum(leaves.variances, prices.variances[-1])
        squares = squares_to(batch.means, leaves.means, index_range(len(leaves)), pool)
        excesses = batch.squares - _WIDER * batch.weights * self.variances
        self.costs = np.maximum(merge_costs(batch.weights, leaves.weights, squares), excesses)

    def chance(self, labels: Indices, weights: Floats, squares: Floats, counts: Floats) -> Chance:
        is_odd = squares > self.prices.chance * self.variances[labels]
        is_heavy = 2 * weights >= self.leaves.weights[labels]
        counts = np.where(is_odd | is_heavy, counts, 1)
        return Chance(np.where(counts >= MIN_ROWS, 0, weights), counts)

    def among(self, labels: Indices, weights: Floats, squares: Floats, draws: Floats) -> Indices:
        """The rows that are in doubt."""
        old, new = self.leaves.weights[labels], self.batch.weights[labels]
        unit = group_totals(labels, weights * draws)[labels] / group_totals(labels, weights)[labels]
        unit = (unit * old + self.prices.unit * new) / (old + new)
        is_unlike = self.costs[labels] > self.prices.chance * unit * self.variances[labels]
        return np.flatnonzero(is_unlike | (squares > self.prices.reaches(self.leaves)[labels]))


def _doubted(
    old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool
) -> Proposals | None:
    """The groups that a sample of the distinct rows that are in doubt could form."""
    sums, reaches = old.sums(), prices.reaches(old.leaves)
    labels, squares = replace(old, limit=np.inf).placed(blocks, pool, True, sums, reaches)
    doubts = _Doubts(old.leaves, sums.moments(), prices, pool)
    weights = ones_for_none(blocks.weights, len(labels))
    draws = doubts.chance(labels, weights, squares, _counts(weights)).draws
    if not len(rows := doubts.among(labels, weights, squares, draws)):
        return None
    chosen = (sample := Sample(blocks, old.reading, rows)).first(_TREE_ROWS)
    rows, copies = sample.rows(_TREE_ROWS), chosen.points.first_copies()
    distinct = np.unique(copies)
    own = group_totals(copies, weights[rows])[distinct]
    counts = group_totals(copies, _counts(weights[rows]))[distinct]
    adjusted = group_totals(copies, ones_for_none(chosen.weights, len(rows)))[distinct]
    labels, squares = labels[rows[distinct]], squares[rows[distinct]]
    chance = doubts.chance(labels, own, squares, counts)
    if not len(kept := doubts.among(labels, own, squares, chance.draws)):
        return None
    found = old.reading.rows(chosen.points.take(distinct[kept]))
    squares = squares_to(found, old.leaves.means, labels[kept], pool)
    chance = Chance(chance.draws[kept], chance.counts[kept])
    return Proposals(found, adjusted[kept], squares, prices, -1, pool, chance=chance)


def _grown(old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool) -> NestedCentres:
    """With any new leaves, whose moments are those of a sample of their rows."""
    if (proposals := _doubted(old, prices, blocks, pool)) is None:
        return old
    share = float(ones_for_none(blocks.weights, count_rows(blocks)).sum()) / prices.weight
    groups = proposals.groups(prices.at(share)[-1])
    if groups.max() < 0:
        return old
    # A flood of one new topic is to have leaves as large as the old, however light its batch.
    full = old.leaves.weights.sum() * min(_FLOOD / len(old.paths), _FLOOD_SHARE)
    share = max(share, min(float(proposals.weights[groups >= 0].sum() / full), 1))
    coarser = proposals.groups(prices.at(share)[-1])
    groups = groups if coarser.max() < 0 else coarser
    new = moments_of(proposals.rows, groups, int(groups.max()) + 1, proposals.weights, pool)
    return _with_leaves(old, new, prices, share, pool)


def _settled(
    centres: NestedCentres, n_old: int, prices: Prices, blocks: Blocks, pool: ThreadPool
) -> tuple[NestedCentres, Indices]:
    leaves, is_old = centres.leaves, index_range(len(centres.paths)) < n_old
    earlier = Moments(leaves.weights * is_old, leaves.means, leaves.squares * is_old)

    def move(centres: NestedCentres, moments: Moments) -> NestedCentres:
        return centres.moved(earlier.plus(moments).or_else(leaves.means), centres.paths)

    lloyd = Lloyd(blocks, pool, tolerance=_TOLERANCE, reaches=prices.reaches(leaves))
    return lloyd.run(centres, _PASSES, move)


def updated(
    old: NestedCentres, prices: Prices, blocks: Blocks, pool: ThreadPool
) -> tuple[NestedCentres, Indices]:
    """With the leaves of the batch's rows. A new leaf that ends with too few is dropped."""
    centres, n_old = pool.unseen(_grown, old, prices, blocks, pool), len(old.paths)
    if not blocks.n_rows:
        return old, index_zeros(0)
    counts = _counts(ones_for_none(blocks.weights, blocks.n_rows))
    while True:
        moved, labels = _settled(centres, n_old, prices, blocks, pool)
        is_kept = group_totals(labels + 1, counts, len(centres.paths) + 1)[1:] >= MIN_ROWS
        is_kept[:n_old] = True
        if is_kept.all():
            return moved, labels
        centres = centres.of_leaves(np.flatnonzero(is_kept))
