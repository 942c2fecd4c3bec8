"""The exact quantile of the distances off the diagonal, without storing them."""

import math

import numpy as np

from covey._distance.pairwise import Edges, PairwiseDistances, ring_sample
from covey._distance.scans import scan_between
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# Fewer pairs than this are simply all collected.
_FEW_PAIRS = 20_000
# Collecting and sorting a pair takes half of this; the rest of the budget is the caller's.
_BYTES_PER_PAIR = 128


def pair_quantile(
    pairs: PairwiseDistances, symmetric: bool, q: float, pool: ThreadPool, budget: Budget
) -> float | None:
    """NumPy's default quantile of the finite d(i, j) with i != j, or None if there are none.

    A sample brackets the answer; one pass then counts the pairs below the bracket and keeps those
    inside it. If those are too many for the budget, the pass keeps a share of them, as the sample
    for a narrower bracket. A sample affects the time alone: a bracket that misses is widened.
    """
    n, copies = pairs.n_rows, 2 if symmetric else 1
    capacity = max(min(budget.limit / _BYTES_PER_PAIR, n * n), _FEW_PAIRS)
    width = math.ceil(min(5 * (n * n / 2) ** (2 / 3), capacity) / n)
    sample = np.sort(ring_sample(pairs, width, pool)) if n * n > _FEW_PAIRS else np.empty(0)
    size = len(sample)
    # A sample lies between two ends that hold the answer, which is `share` of the way along it.
    sample = np.concatenate([[-np.inf], sample[sample < np.inf], [np.inf]])
    share, pairs_per_sample, widening = q, n * (n - 1) / copies / (size + 1), 3
    while True:
        middle = share * (len(sample) - 1)
        margin = widening * (math.sqrt(len(sample) * share * (1 - share)) + 1)
        low = float(sample[max(0, int(middle - margin))])
        high = float(sample[min(len(sample) - 1, int(middle + margin))])
        expected = pairs_per_sample * (np.count_nonzero((low < sample) & (sample < high)) + 1)
        one_in = max(1, math.ceil(expected / capacity))
        edges = Edges(pool.size, Budget(math.inf))
        below, to_low, to_high, count = scan_between(
            pairs, low, high, edges, pool, True, symmetric, one_in
        )
        if not count:
            return None
        position = q * (copies * count - 1)
        first, second = math.floor(position) // copies, math.ceil(position) // copies
        if not (below <= first and second < to_high):
            widening *= 4
            continue
        sample = np.concatenate([[low], edges.graph(n, n).distances, [high]])
        if one_in == 1:
            break
        sample.sort()
        share = min(max((first - to_low) / one_in / len(sample), 0), 1)
        pairs_per_sample, widening = one_in, 4

    places = np.clip([first - to_low + 1, second - to_low + 1], 0, len(sample) - 1)
    lower, upper = np.partition(sample, places)[places].tolist()
    return float(lower + (upper - lower) * (position % 1))
