"""Lloyd's iteration (1957), which is also BIRCH's phase 4: label the rows, and move the centres."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, repeat
from typing import TypeVar

import numpy as np

from covey._clusters.active import ActivePasses
from covey._clusters.batches import Blocks, in_parts
from covey._clusters.centres import CentrePaths
from covey._data.moments import Moments, Sums, sums_like
from covey._utils.arrays import Floats, Indices, group_sizes, least_in_groups, ones_for_none
from covey._utils.thread_pool import ThreadPool

_Centres = TypeVar("_Centres", bound=CentrePaths)

# The share of what is left on the progress bar that a pass takes, if their number is open.
_PASS_SHARE = 0.1
# With no rows to give it, an empty cluster would be tried for ever.
_MAX_REFILLS = 20
# Nearly every centre moves in the first passes, so a short run keeps nothing from pass to pass.
_FULL_PASSES = 4


def digest_of(labels: Indices) -> bytes:
    narrowest = np.min_scalar_type(-1 - labels.max(initial=0))  # which is quickest to hash
    return hashlib.sha256(labels.astype(narrowest).data).digest()


def moved_to_rest(
    centres: _Centres, passes: int | None, step: Callable[[_Centres], tuple[_Centres, bytes | None]]
) -> tuple[_Centres, bool]:
    """The centres after their moves, and whether the last step labelled the rows by those.

    A step gives the moved centres, and a digest of the labels, or None if it is to be the last.
    Labels that come a second time end it, even after others, as rounding or outliers could keep the
    centres moving for ever.
    """
    seen = set()
    for _ in count() if passes is None else range(passes):
        moved, digest = step(centres)
        if digest is None or digest in seen:
            return centres, True
        seen.add(digest)
        centres = moved
    return centres, False


def moments_by(labels: Indices, n_clusters: int, blocks: Blocks, pool: ThreadPool) -> Moments:
    """One reading of the rows, which have these labels."""
    sums: Sums | None = None
    done = 0
    for rows, weights in in_parts(blocks):
        sums, done = sums or sums_like(rows, n_clusters), done + len(rows)
        if done <= len(labels):
            sums.add(rows, np.ascontiguousarray(labels[done - len(rows) : done]), weights, pool)
    if sums is None or done != len(labels):
        raise ValueError(f"X has {done} rows, but the labels are those of {len(labels)}")
    return sums.moments()


def _to_means(centres: _Centres, moments: Moments) -> _Centres:
    return centres.moved(moments, centres.ancestors)


@dataclass
class Lloyd:
    """The passes over one set of rows."""

    blocks: Blocks
    pool: ThreadPool
    # Whether a cluster that has lost its rows starts again elsewhere, or waits where it is.
    refills: bool = False
    # A pass that changes no more than this share of the labels ends it.
    tolerance: float = 0.0
    # By leaf, the squared distance beyond which a row keeps its label, but moves no centre.
    reaches: Floats | None = None

    def run(
        self,
        centres: _Centres,
        passes: int | None,
        move: Callable[[_Centres, Moments], _Centres] = _to_means,
    ) -> tuple[_Centres, Indices]:
        """The centres after up to that many moves, or at rest; and the rows' labels by them."""
        last: list[Indices] = []
        shares = (
            repeat(_PASS_SHARE) if passes is None else (1 / n for n in range(passes + 1, 0, -1))
        )

        # Batches could come in another order each time.
        can_skip = len(centres.levels) == 1 and getattr(self.blocks, "whole", None) is not None
        active, numbers = ActivePasses(self.blocks, self.reaches), count()

        def read(centres: _Centres) -> tuple[Indices, Moments]:
            if can_skip and next(numbers) >= _FULL_PASSES:
                with self.pool.part(next(shares)):
                    return active.read(centres, self.pool)
            return self._read(centres, sums := centres.sums(), next(shares)), sums.moments()

        def step(centres: _Centres) -> tuple[_Centres, bytes | None]:
            before = last[0] if last and self.tolerance else None
            last.clear()  # before the next are made
            labels, moments = read(centres)
            last.append(labels)
            if self.refills and _has_empty(labels, centres):
                active.last = None
                return self._refilled(centres, labels), digest_of(labels)
            if before is not None and np.mean(before != labels) <= self.tolerance:
                return centres, None
            return move(centres, moments), digest_of(labels)

        centres, is_labelled = moved_to_rest(centres, passes, step)
        if is_labelled:
            return centres, last[0]
        last.clear()
        labels = self._read(centres, None, 1)
        for _ in range(_MAX_REFILLS * self.refills):
            if not _has_empty(labels, centres):
                break
            centres = self._refilled(centres, labels)
            labels = self._read(centres, None, 1)
        return centres, labels

    def _read(self, centres: CentrePaths, sums: Sums | None, share: float) -> Indices:
        with self.pool.part(share):
            labels = centres.placed(self.blocks, self.pool, sums=sums, reaches=self.reaches).labels
        if not len(labels):
            raise ValueError("X has no rows")
        return labels

    def _refilled(self, centres: _Centres, labels: Indices) -> _Centres:
        """Each empty leaf takes the row that costs most, of another leaf each, so the cost falls.

        It moves under that row's ancestors, but for those of its own that are empty too.
        """
        ancestors, labels = centres.ancestors.copy(), labels.copy()
        sizes = group_sizes(labels, len(ancestors))
        squares = centres.placed(self.blocks, self.pool, measures=True).distances
        costs = squares * ones_for_none(self.blocks.weights, len(labels))
        rows = least_in_groups(-costs, labels, len(sizes))[sizes > 1]
        rows = rows[np.argsort(-costs[rows], kind="stable")[: np.count_nonzero(costs[rows])]]
        for leaf, row in zip(np.flatnonzero(sizes == 0), rows, strict=False):
            depth = (ancestors[sizes > 0] == ancestors[leaf]).any(axis=0).argmin()
            ancestors[leaf, :depth] = ancestors[labels[row], :depth]
            labels[row], sizes[leaf] = leaf, 1
        if not sizes.all():  # the leaves that are still empty must stay under their parents
            ancestors = centres.ancestors
        return centres.moved(moments_by(labels, len(sizes), self.blocks, self.pool), ancestors)


def _has_empty(labels: Indices, centres: CentrePaths) -> bool:
    return not group_sizes(labels, len(centres.ancestors)).all()
