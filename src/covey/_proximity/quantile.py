"""The exact quantile of the distances off the diagonal, without storing them."""

import math

import numpy as np

from covey._core.memory import Budget
from covey._core.team import Team
from covey._proximity.edges import Edges
from covey._proximity.pairs import Pairs
from covey._proximity.selection import scan_between

# Fewer pairs than this are simply all collected.
_FEW_PAIRS = 20_000


def pair_quantile(pairs: Pairs, symmetric: bool, q: float, team: Team) -> float | None:
    """NumPy's default quantile of the finite d(i, j) with i != j, or None if there are none.

    A sample brackets the answer; one pass then counts the pairs below the bracket and keeps those
    inside it. The sample affects the time alone: a bracket that misses is widened.
    """
    n = pairs.n_rows
    size = int((n * n / 2) ** (2 / 3) / 2) if n * n > _FEW_PAIRS else 0
    rng = np.random.default_rng(0)
    rows = np.sort(rng.integers(n, size=size, dtype=np.intp))
    sample = np.sort(pairs.at(rows, (rows + rng.integers(1, max(n, 2), size)) % n, team))
    sample = np.concatenate([[-np.inf], sample[sample < np.inf], [np.inf]])

    margin = 4 * math.sqrt(len(sample) * q * (1 - q)) + 4
    while True:
        middle = q * (len(sample) - 1)
        low = float(sample[max(0, int(middle - margin))])
        high = float(sample[min(len(sample) - 1, int(middle + margin))])
        edges = Edges(team.size, Budget(math.inf))
        below, to_low, to_high, count = scan_between(pairs, low, high, edges, team, True, symmetric)
        if not count:
            return None
        copies = 2 if symmetric else 1
        position = q * (copies * count - 1)
        first, second = math.floor(position) // copies, math.ceil(position) // copies
        if below <= first and second < to_high:
            break
        margin *= 4

    inside = np.concatenate([[low], edges.by_row(n)[2], [high]])
    places = np.clip([first - to_low + 1, second - to_low + 1], 0, len(inside) - 1)
    lower, upper = np.partition(inside, places)[places].tolist()
    return float(lower + (upper - lower) * (position % 1))
