"""How long each step of a search in cells takes, and the quickest way to a recall.

Times are nanoseconds a row on one core. They are fixed, at a middling CPU's, so that a result does
not depend on the machine.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._utils.arrays import Floats

_MIN_CELL, _MAX_CELL = 64, 512
# Where the share m is missed, a join leaves about this times m^2, and a second that share of those.
_LEFT_BY_JOIN, _LEFT_BY_SECOND = 3.3, 0.7
# Of a join: its pairs, its time beside those, and the share more that it takes to list its groups.
_JOINED_PAIRS, _JOIN_NS, _LISTING_SHARE = 2200, 3000, 0.15
# The exact search has fewer features in its tile, and more to do beside it.
_EXACT_PAIR_SHARE, _EXACT_NS = 0.8, 5000
# An exact result is worth waiting this much longer for.
_MIN_GAIN = 1.4
# And this much longer again, if joins are needed, as they may fail.
_RISK = 1.3


class Plan(NamedTuple):
    """Each row searches its nearest cells, and then there may be joins."""

    n_probes: int
    probing_ns: float
    joining_ns: float

    @property
    def ns(self) -> float:
        return self.probing_ns + self.joining_ns


@dataclass(frozen=True)
class Effort:
    n: int
    dims: int
    # The pairs of each row that the exact search would put through a tile, or as long a time.
    exact_pairs: float
    # As in a `Recall`.
    scale: float = 1.0

    @property
    def cell_size(self) -> int:
        """Smaller cells are quicker to search, and slower to find."""
        return int(np.clip(math.sqrt(self.n) / 2, _MIN_CELL, _MAX_CELL))

    @property
    def pair_ns(self) -> float:
        return 0.1 + self.dims / 300

    @property
    def join_ns(self) -> float:
        return _JOINED_PAIRS * self.pair_ns + _JOIN_NS

    @property
    def most_ns(self) -> float:
        """For probes and joins. With more, the exact search is about as quick."""
        exact = _EXACT_PAIR_SHARE * self.scale * self.exact_pairs * self.pair_ns + _EXACT_NS
        return exact / _MIN_GAIN - self.routing_ns

    @property
    def routing_ns(self) -> float:
        return min(self.n / self.cell_size, 2500) * self.pair_ns + 1000

    def may_pay(self, n_sampled: int, k: int) -> bool:
        """A list of k takes k^2 steps to fill."""
        return 2 * n_sampled * self.pair_ns + 2 * self.join_ns + 2 * k * k < self.most_ns

    def probing_ns(self, visited: Floats) -> Floats:
        """For 1, 2, ... probes, which hold that many rows in all."""
        n_probes = np.arange(1, len(visited) + 1)
        return np.asarray(
            (visited + 100 * n_probes) * self.pair_ns + n_probes * (100 + n_probes / 4)
        )

    def plan(self, visited: Floats, misses: Floats, allowed: float, may_join: bool) -> Plan | None:
        """The quickest, given what each number of probes would miss; None if none is enough."""
        probing, joining = self.probing_ns(visited), np.where(misses > allowed, np.inf, 0)
        for at in np.flatnonzero(may_join & (misses > allowed)):
            joined = misses[at] * min(_LEFT_BY_JOIN * misses[at], _LEFT_BY_SECOND)
            left = _LEFT_BY_SECOND * joined, joined, misses[at]
            joins = np.interp(math.log(allowed), np.log(left), (2, 1, 0), left=np.inf)
            joining[at] = (_LISTING_SHARE + joins) * self.join_ns
        best = int((probing + joining).argmin())
        plan = Plan(best + 1, probing[best], joining[best])
        # Probes that take a large share of the rows would grow with the rows.
        ns = plan.probing_ns * self.scale ** min(2 * visited[best] / self.n, 1) + plan.joining_ns
        return plan if ns * (_RISK if plan.joining_ns else 1) < self.most_ns else None
