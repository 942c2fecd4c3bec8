"""Affinity propagation as Frey and Dueck state it, with the tie rule on the preferences."""

import itertools

import numpy as np


def with_diagonal(similarities, preference, weights=None):
    n = len(similarities)
    s = similarities * (1 if weights is None else np.asarray(weights)[:, None])
    np.fill_diagonal(s, preference - 1e-9 * np.abs(preference) * np.arange(n) / n)
    return s


def messages(s, dampings):
    """Yields the responsibilities and availabilities after each iteration, which may have a
    damping of its own."""
    n = len(s)
    r, a, others = np.zeros((n, n)), np.zeros((n, n)), ~np.eye(n, dtype=bool)
    for damping in dampings if np.ndim(dampings) else itertools.repeat(dampings):
        rivals = np.column_stack([np.delete(a + s, k, axis=1).max(axis=1) for k in range(n)])
        r = (damping * r if damping else 0) + (1 - damping) * (s - rivals)
        positive = np.where(others, np.maximum(r, 0), 0)
        new = np.minimum(0, np.diag(r) + others @ positive)
        np.fill_diagonal(new, positive.sum(axis=0))
        a = damping * a + (1 - damping) * new
        yield r, a


def messages_after(n_iter, s, damping):
    return next(itertools.islice(messages(s, damping), n_iter - 1, None))


def net_similarity(similarities, preference, exemplars, weights=None):
    exemplars = list(exemplars)
    best = similarities[:, exemplars].max(axis=1) * (1 if weights is None else weights)
    best[exemplars] = np.broadcast_to(preference, len(best))[exemplars]
    return best.sum()


def best_net_similarity(similarities, preference):
    rows = range(len(similarities))
    subsets = (chosen for k in rows for chosen in itertools.combinations(rows, k + 1))
    return max(net_similarity(similarities, preference, chosen) for chosen in subsets)
