"""k-medoids by eager swaps (Schubert and Rousseeuw, 2021), with no matrix.

The rows take turns as candidates, a fixed number at a time. The best swap among those is made, and
the others that would have gained are priced again. It ends when every row has had a turn in vain.
"""

from typing import NamedTuple

import numpy as np

from covey._clusters.clustered import Measured
from covey._clusters.medoids import medoids
from covey._clusters.swaps import best_swaps
from covey._distance.pairwise import SubsetDistances, fill, rectangle
from covey._distance.scans import scan_nearest
from covey._utils.arrays import Floats, Indices, index_range

_CANDIDATES_AT_ONCE = 192
# The share of what is left on the progress bar that a pass takes.
_PASS_SHARE = 0.4


class Swapped(NamedTuple):
    medoids: Indices
    labels: Indices
    distances: Floats
    n_passes: int
    is_at_rest: bool


class _Medoids:
    """With each row's nearest two, of which the lower is first if they tie."""

    def __init__(self, measured: Measured, rows: Indices) -> None:
        self.pairs = measured.dataset.pairs()
        self.weights, self.pool = measured.weights, measured.pool
        self.rows, self.everyone = rows, index_range(len(self.weights))
        self.nearest, self.distances = self._nearest_two(self.everyone)
        self._settle()

    def _nearest_two(self, rows: Indices) -> tuple[Indices, Floats]:
        found = scan_nearest(SubsetDistances(self.pairs, rows, self.rows), 2, self.pool, False)
        return found[0].T.copy(), found[1].T.copy()

    def _settle(self) -> None:
        """A row that is infinitely far from every medoid takes no part."""
        is_served = self.nearest[0] >= 0
        first, second = np.where(is_served, self.distances, 0)
        self.served = np.maximum(self.nearest[0], 0), first, second
        # A smaller change could be the rounding of the kernel's sums, and swaps might never end.
        largest = self.weights * np.where(second < np.inf, second, first)
        self.least_gain = len(first) * np.finfo(float).eps * largest.sum()

    def _swap(self, medoid: int, row: int) -> None:
        self.rows[medoid], (first, second) = row, self.distances
        pairs = rectangle(self.pairs, self.everyone[[row]], self.everyone)
        new = fill(pairs, np.empty((1, len(first))), self.pool)[0]
        is_touched = (self.nearest == medoid).any(axis=0) | (new == first)
        moved = np.flatnonzero((new < second) & ~is_touched)
        place = (new[moved] > first[moved]).astype(np.intp)
        for lists, values in ((self.nearest, medoid), (self.distances, new[moved])):
            lists[1, moved] = lists[0, moved]
            lists[place, moved] = values
        touched = np.flatnonzero(is_touched)
        self.nearest[:, touched], self.distances[:, touched] = self._nearest_two(touched)
        self._settle()

    def improve(self, candidates: Indices) -> bool:
        """Returns whether any swap was made."""
        has_swapped = False
        while len(candidates):
            about = self.weights, len(self.rows), self.pool
            going, changes = best_swaps(self.pairs, candidates, *self.served, *about)
            best, gains = int(changes.argmin()), changes < -self.least_gain
            if gains[best]:
                self._swap(int(going[best]), int(candidates[best]))
                gains[best], has_swapped = False, True
            candidates = candidates[gains]
        return has_swapped


def _first_medoids(measured: Measured) -> Indices:
    """A cluster that has no rows starts from any row that is free."""
    rows = medoids(measured)
    free = np.setdiff1d(index_range(min(len(measured.labels), 2 * len(rows))), rows)
    if len(free) < np.count_nonzero(rows < 0):
        raise ValueError(f"{len(measured.labels)} rows cannot have {len(rows)} medoids")
    rows[rows < 0] = free[: np.count_nonzero(rows < 0)]
    return rows


def swapped(measured: Measured, passes: int | None) -> Swapped:
    """From each cluster's own medoid. A pass gives each row a turn."""
    n, pool = len(measured.labels), measured.pool
    with pool.part(0.1):
        state = _Medoids(measured, _first_medoids(measured))
    # In a random order, as rows that are sorted would take many small steps.
    order = np.random.default_rng(0).permutation(state.everyone)
    turns = np.split(order, range(_CANDIDATES_AT_ONCE, n, _CANDIDATES_AT_ONCE))
    n_passes = in_vain = 0
    while in_vain < len(turns) and n_passes != passes:
        n_passes += 1
        with pool.part(_PASS_SHARE):
            pool.stage("swapping", n)
            for candidates in turns:
                in_vain = 0 if pool.unseen(state.improve, candidates) else in_vain + 1
                pool.advance(len(candidates))
                if in_vain == len(turns):
                    break
    found = state.rows, state.nearest[0].copy(), state.distances[0].copy()
    return Swapped(*found, n_passes, in_vain == len(turns))
