"""Agglomerative clustering by the Lance-Williams recurrence on a full matrix."""

import numpy as np

SQUARED = ("centroid", "median", "ward")


def coefficients(method, n_i, n_j, n_k):
    n = n_i + n_j
    return {
        "average": (n_i / n, n_j / n, 0, 0),
        "weighted": (0.5, 0.5, 0, 0),
        "centroid": (n_i / n, n_j / n, -n_i * n_j / n**2, 0),
        "median": (0.5, 0.5, -0.25, 0),
        "ward": ((n_i + n_k) / (n + n_k), (n_j + n_k) / (n + n_k), -n_k / (n + n_k), 0),
    }[method]


class State:
    """The clusters' distances. `method` is a name or a function of the three sizes."""

    def __init__(self, distances, method, weights=None, adjacent=None):
        n = len(distances)
        self.method, self.squared = method, method in SQUARED
        self.sizes = np.ones(n) if weights is None else np.array(weights, float)
        self.d = np.array(distances, float) ** (2 if self.squared else 1)
        if method == "ward":
            self.d *= 2 * np.outer(self.sizes, self.sizes) / np.add.outer(self.sizes, self.sizes)
        self.allowed = np.ones((n, n), bool) if adjacent is None else adjacent | adjacent.T
        np.fill_diagonal(self.allowed, False)
        self.ids, self.counts, self.next_id = list(range(n)), np.ones(n), n

    def heights(self):
        d = np.where(self.allowed, self.d, np.inf)
        return np.sqrt(np.maximum(d, 0)) if self.squared else d

    def to_union(self, i, j, height):
        d = self.d
        if self.method in ("single", "complete"):
            return (np.minimum if self.method == "single" else np.maximum)(d[i], d[j])
        if np.isinf(height):
            return np.full(len(d), np.inf)
        sizes = self.sizes[i], self.sizes[j], self.sizes
        named = isinstance(self.method, str)
        a_i, a_j, beta, gamma = coefficients(self.method, *sizes) if named else self.method(*sizes)
        row = a_i * d[i] + a_j * d[j] + beta * d[i, j]
        return row + gamma * np.abs(d[i] - d[j]) if np.any(gamma) else row

    def merge(self, i, j):
        """Returns the merge's row of the linkage matrix."""
        i, j = min(i, j), max(i, j)
        height = self.heights()[i, j]
        self.d[i] = self.d[:, i] = self.to_union(i, j, height)
        self.allowed[i] = self.allowed[:, i] = self.allowed[i] | self.allowed[j]
        self.allowed[i, i] = self.allowed[j] = self.allowed[:, j] = False
        self.sizes[i] += self.sizes[j]
        self.counts[i] += self.counts[j]
        merged = [*sorted((self.ids[i], self.ids[j])), height, self.counts[i]]
        self.ids[i], self.ids[j] = self.next_id, None
        self.next_id += 1
        return merged


class SkippingState(State):
    """Only the adjacent pairs have a distance, and the others do not count."""

    def __init__(self, distances, method, weights, adjacent):
        super().__init__(distances, method, weights, adjacent)
        self.known = np.outer(self.sizes, self.sizes) * self.allowed

    def to_union(self, i, j, height):
        to_i, to_j = (np.where(self.allowed[k], self.d[k], self.d[i + j - k]) for k in (i, j))
        total = self.known[i] + self.known[j]
        share = np.divide(self.known[i], total, out=np.full(len(total), 0.5), where=total > 0)
        self.known[i] = self.known[:, i] = total
        return {
            "single": np.minimum(to_i, to_j),
            "complete": np.maximum(to_i, to_j),
            "average": share * to_i + (1 - share) * to_j,
            "weighted": (to_i + to_j) / 2,
        }[self.method]


def naive_linkage(distances, method, weights=None, adjacent=None):
    state, n = State(distances, method, weights, adjacent), len(distances)
    return np.array([state.merge(*divmod(state.heights().argmin(), n)) for _ in range(n - 1)])


def check_by_replay(
    Z, distances, method, weights=None, adjacent=None, max_height=np.inf, rule=State
):
    """Assert that every merge joins a closest pair, at its height: any tie-break passes."""
    state = rule(distances, method, weights, adjacent)
    assert Z.shape == (len(distances) - 1, 4)
    # The root of a square that has cancelled to rounding error is far from exact.
    slack = (1e-7 if state.squared else 1e-13) * np.max(
        distances, where=distances < np.inf, initial=0
    )
    stopped = False
    for step, (a, b, height, count) in enumerate(Z):
        assert a < b, f"merge {step} lists its children out of order"
        assert {a, b} <= set(state.ids), f"merge {step} joins a cluster that is not there"
        least = state.heights().min()
        stopped = stopped or least > max_height
        *_, true_height, true_count = state.merge(state.ids.index(a), state.ids.index(b))
        assert count == true_count, f"merge {step} has the wrong size"
        if stopped or np.isinf(least):
            assert height == np.inf, f"merge {step} should never happen"
        else:
            assert true_height <= least * (1 + 1e-9) + slack, f"merge {step} is not a closest pair"
            assert abs(height - true_height) <= 1e-9 * height + slack < np.inf, (
                f"merge {step} has the wrong height"
            )


def least_lead(distances, method):
    """The least share by which a merge was nearer than every other that could have been made."""
    state, n, leads = State(distances, method), len(distances), []
    for _ in range(n - 2):
        heights = state.heights()
        least, _, rival = np.sort(heights, axis=None)[:3]  # each pair is there twice
        leads.append(1 - least / rival)
        state.merge(*divmod(heights.argmin(), n))
    return min(leads)


def to_nodes(Z, to_leaves, method):
    """The distance from one more point to each node of a tree, from those to its leaves."""
    power = 2 if method in SQUARED else 1
    d, sizes = list(to_leaves**power), [1] * len(to_leaves) + list(Z[:, 3])
    for i, j, height in zip(*Z[:, :2].T.astype(int), Z[:, 2], strict=True):
        if method in ("single", "complete"):
            d.append((min if method == "single" else max)(d[i], d[j]))
        else:
            a_i, a_j, beta, _ = coefficients(method, sizes[i], sizes[j], 1)
            d.append(a_i * d[i] + a_j * d[j] + beta * height**power)
    return np.maximum(d, 0) ** (1 / power)
