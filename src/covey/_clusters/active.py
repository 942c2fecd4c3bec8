"""Late passes of Lloyd's iteration, which search and sum only for the active clusters.

A cluster is active if its rows changed in the last pass (Kaukoranta, Fränti and Nevalainen, 2000).
The other centres have not moved, so none of them is nearer to a row than its nearest was. The
labels and the moments are those of a full pass.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._clusters.batches import Blocks, in_parts
from covey._clusters.centres import CentrePaths, within
from covey._clusters.prediction import Placed
from covey._data.moments import AnyRows, Moments, moments_of
from covey._neighbors.centres import search_of_level
from covey._utils.arrays import Floats, Indices, Mask, index_range
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import as_vectors

# With a greater share of active centres, a search of them all is as quick.
_MAX_ACTIVE = 0.5
# Squares that differ by a smaller share may be tied, and only a full search breaks ties.
_ROUNDING = 1e-9


def _nearest(
    centres: CentrePaths, is_active: Mask, rows: AnyRows, before: Placed, pool: ThreadPool
) -> Placed:
    active = np.flatnonzero(is_active)
    if not 0 < len(active) <= _MAX_ACTIVE * len(is_active):
        return centres.nearest(rows, pool)
    search = search_of_level(centres.levels[0].take(active, axis=0))
    found, squares = search.nearest(rows, pool, measures=True)
    is_nearer = squares < before.distances * (1 - _ROUNDING)
    stays = (squares > before.distances * (1 + _ROUNDING)) & ~is_active[before.labels]
    labels = np.where(is_nearer, active[found], before.labels)
    squares = np.where(is_nearer, squares, before.distances)
    unsure = np.flatnonzero(~(is_nearer | stays))
    table = rows if isinstance(rows, SparseRows) else as_vectors(rows)
    labels[unsure], squares[unsure] = centres.nearest(table.take(unsure), pool)
    return Placed(labels, squares)


class _Pass(NamedTuple):
    nearest: Placed
    # The cluster that each row was added to, or -1.
    members: Indices
    moments: Moments
    is_active: Mask


@dataclass
class ActivePasses:
    """For one level of centres, each of which moves by its own moments alone, and rows in place."""

    blocks: Blocks
    reaches: Floats | None
    # None if the centres have moved in any other way.
    last: _Pass | None = None

    def read(self, centres: CentrePaths, pool: ThreadPool) -> tuple[Indices, Moments]:
        (block,), count, last = self.blocks, len(centres.ancestors), self.last
        pool.stage("labelling", len(block.rows))
        parts, done = [], 0
        for rows, _ in in_parts([block]):
            part, done = slice(done, done + len(rows)), done + len(rows)
            if last is None:
                parts.append(pool.unseen(centres.nearest, rows, pool))
            else:
                before = Placed(last.nearest.labels[part], last.nearest.distances[part])
                parts.append(pool.unseen(_nearest, centres, last.is_active, rows, before, pool))
            pool.advance(len(rows))
        nearest = Placed.joined(parts)
        labels = within(centres.limits, *nearest)
        members = within(self.reaches, labels, nearest.distances)
        is_active = np.full(count + 1, last is None)  # the last is for -1
        if last is not None:
            changed = np.flatnonzero(members != last.members)
            is_active[members[changed]] = is_active[last.members[changed]] = True
        summed, is_active = np.where(is_active[members], members, -1), is_active[:-1]
        moments = moments_of(block.rows, summed, count, block.weights, pool)
        if last is not None:
            moments = last.moments.followed_by(moments).take(index_range(count) + count * is_active)
        self.last = _Pass(nearest, members, moments, is_active)
        return labels, moments
