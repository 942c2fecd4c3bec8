"""Comparison: how two trees of the same leaves differ."""

import math
from typing import Any

import numpy as np

from covey._clusters.clustering import UnavailableError
from covey._tree.cuts import as_cluster_count, by_count
from covey._tree.shape import Shape
from covey._tree.stopped import unproven
from covey._tree.walks import shared_merges, summed_products
from covey._utils.arrays import Floats, Indices
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool

# Each keeps 80 bytes a leaf of its own.
MAX_THREADS = 4
# With their formats.
_FIGURES = {"cophenetic_correlation": ".4g", "robinson_foulds": "d"}


def _standard_heights(shape: Shape) -> Floats | None:
    """With mean 0 and variance 1 over the pairs of leaves, if they are finite and vary."""
    heights = shape.heights
    if not len(heights) or not heights.min() < heights.max() < np.inf:
        return None
    shares = shape.counts[shape.children].prod(axis=1) / math.comb(shape.n, 2)
    gaps: Floats = (heights - heights.min()) / np.ptp(heights)
    gaps -= np.sum(shares * gaps)
    return gaps / math.sqrt(np.sum(shares * gaps * gaps))


def _correlation(ours: Shape, theirs: Shape, order: Indices, pool: ThreadPool) -> float:
    x, y = _standard_heights(ours), _standard_heights(theirs)
    if x is None or y is None:
        return math.nan
    total = summed_products(ours, x, theirs, y, order, pool)
    return min(max(total / math.comb(ours.n, 2), -1.0), 1.0)


def _robinson_foulds(ours: Shape, theirs: Shape, order: Indices) -> int:
    """The set of all the leaves is never counted."""
    our_sets, their_sets = (shape.made[: max(shape.n - 2, 0)] for shape in (ours, theirs))
    is_shared = shared_merges(ours, ours.starts[np.argsort(order)], their_sets)
    return len(our_sets) + len(their_sets) - 2 * int(is_shared[: len(our_sets)].sum())


def _pairs_together(labels: Indices) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(np.sum(sizes * (sizes - 1) // 2))


class Comparison(Saved):
    """How two trees of the same leaves differ, from `Dendrogram.compare`.

    Attributes
    ----------
    cophenetic_correlation
        Pearson's, over all pairs of leaves, of the heights at which the trees join them. It is NaN
        if a tree's heights are all equal, or some are inf.
    robinson_foulds
        The number of sets of leaves that are a cluster of only one of the trees.

    Either is an error to read if it depends on merges that ``max_height`` kept from being made.

    Examples
    --------
    >>> X = [[0], [2], [5], [9]]
    >>> both = covey.agglomerate(X, "single").compare(covey.agglomerate(X, "complete"))
    >>> both.robinson_foulds, both.adjusted_rand(3)
    (2, 1.0)
    """

    def __init__(
        self,
        ours: Shape,
        theirs: Shape,
        order: Indices,
        stops: list[float | None],
        pool: ThreadPool,
    ) -> None:
        """Our leaf i is their leaf order[i]. `stops` has the height at which each was stopped."""
        self._ours, self._theirs, self._order = ours, theirs, order
        stopped = [(s, h) for s, h in zip((ours, theirs), stops, strict=True) if h is not None]
        if stopped:
            self._stopped_at = min(height for _, height in stopped)
        else:
            self.cophenetic_correlation = _correlation(ours, theirs, order, pool)
        if all(shape.fewest_clusters == 2 for shape, _ in stopped):  # the root is never counted
            self.robinson_foulds = _robinson_foulds(ours, theirs, order)

    def __getattr__(self, name: str) -> Any:
        if name in _FIGURES and "_stopped_at" in vars(self):
            raise UnavailableError(unproven(name, self._stopped_at, "use adjusted_rand"))
        raise AttributeError(name)

    def adjusted_rand(self, n_clusters: int) -> float:
        """How well the trees' cuts into this many clusters agree: 1 if wholly, 0 as by chance."""
        ours, theirs = (
            by_count(shape, as_cluster_count(n_clusters, shape)).labels
            for shape in (self._ours, self._theirs)
        )
        a, b, pairs = _pairs_together(ours), _pairs_together(theirs), math.comb(len(ours), 2)
        both = _pairs_together(ours * n_clusters + theirs[self._order])
        # Hubert and Arabie (1985), in whole numbers.
        excess, most = 2 * (both * pairs - a * b), (a + b) * pairs - 2 * a * b
        return excess / most if most else 1.0

    def __repr__(self) -> str:
        known = (name for name in _FIGURES if name in vars(self))
        figures = "".join(f", {name}={vars(self)[name]:{_FIGURES[name]}}" for name in known)
        return f"Comparison({self._ours.n} leaves{figures})"
