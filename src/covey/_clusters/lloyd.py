"""Lloyd's iteration (1957), which is also BIRCH's phase 4: label the rows, and move the centres."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import numpy as np

from covey._clusters.batches import Blocks, in_parts
from covey._clusters.centres import CentrePaths
from covey._data.moments import Moments, Sums, sums_like
from covey._utils.arrays import Indices, group_sizes, least_in_groups, ones_for_none
from covey._utils.thread_pool import ThreadPool

_Centres = TypeVar("_Centres", bound=CentrePaths)

# The share of what is left on the progress bar that a pass takes, if their number is open.
_PASS_SHARE = 0.1
# With no rows to give it, an empty cluster would be tried for ever.
_MAX_REFILLS = 20


def digest_of(labels: Indices) -> bytes:
    narrowest = np.min_scalar_type(-1 - labels.max(initial=0))  # which is quickest to hash
    return hashlib.sha256(labels.astype(narrowest).data).digest()


def moved_to_rest(
    centres: _Centres, passes: int | None, step: Callable[[_Centres], tuple[_Centres, Hashable]]
) -> tuple[_Centres, bool]:
    """The centres after their moves, and whether the last step labelled the rows by those.

    A step gives the moved centres, and a digest of the labels. Labels that come a second time end
    it, even after others, as rounding or outliers could keep the centres moving for ever.
    """
    seen = set()
    for _ in count() if passes is None else range(passes):
        moved, digest = step(centres)
        if digest in seen:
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


@dataclass
class Lloyd:
    """The passes over one set of rows."""

    blocks: Blocks
    pool: ThreadPool
    # Whether a cluster that has lost its rows starts again elsewhere, or waits where it is.
    refills: bool = False
    # A pass that changes no more than this share of the labels ends it.
    tolerance: float = 0.0
    # Those of earlier rows, which count with these.
    earlier: Moments | None = None

    def run(self, centres: _Centres, passes: int | None) -> tuple[_Centres, Indices]:
        """The centres after up to that many moves, or at rest; and the rows' labels by them."""
        self._labels: Indices | None = None
        self._digest, self._left = b"", passes
        centres, is_labelled = moved_to_rest(centres, passes, self._step)
        labels = self._labels if is_labelled else None
        self._labels = None
        if labels is None:
            labels = self._read(centres, None)
            for _ in range(_MAX_REFILLS * self.refills):
                if not _has_empty(labels, centres):
                    break
                centres = self._refilled(centres, labels)
                labels = self._read(centres, None)
        return centres, labels

    def _read(self, centres: _Centres, sums: Sums | None) -> Indices:
        with self.pool.part(_PASS_SHARE if self._left is None else 1 / (max(self._left, 0) + 1)):
            labels = centres.placed(self.blocks, self.pool, sums=sums).labels
        self._left = self._left and self._left - 1
        if not len(labels):
            raise ValueError("X has no rows")
        return labels

    def _step(self, centres: _Centres) -> tuple[_Centres, bytes]:
        before, self._labels = self._labels if self.tolerance else None, None
        self._labels = labels = self._read(centres, sums := centres.sums())
        needs_refill = self.refills and _has_empty(labels, centres)
        if needs_refill or before is None or np.mean(before != labels) > self.tolerance:
            self._digest = digest_of(labels)
        if needs_refill:
            return self._refilled(centres, labels), self._digest
        moments = sums.moments() if self.earlier is None else self.earlier.plus(sums.moments())
        return centres.moved(moments, centres.ancestors), self._digest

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
