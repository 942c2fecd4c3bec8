"""Searching inside a tight group.

Quantization error grows with the distance from the origin, so with a quantizer of its own a tight
group is as easy as any other points. Only the points within its search radius need be in that
search.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import PairwiseDistances, SubsetDistances
from covey._neighbors.quantized.quantizer import plain_quantizer
from covey._neighbors.quantized.rows import QuantizedRows
from covey._utils.arrays import Floats, Indices, Lists, index_range, renumbered

# Fewer queries do not repay the pass that finds their tight group.
_MIN_QUERIES = 128
_MAX_MISSES, _MAX_DEPTH = 8, 4
# Of its distance from the origin. A wider tight group would gain little.
_WIDEST = 1 / 4
# Of the points. More would be the same search again.
_MAX_SHARE = 0.6


class Search(Protocol):
    """What scan.pyx's `KNearest` is, which calls this file."""

    sources: QuantizedRows
    targets: QuantizedRows
    pairs: PairwiseDistances
    formula: Formula
    tags: Indices | None
    depth: int

    def __init__(
        self,
        targets: QuantizedRows,
        sources: QuantizedRows | None,
        pairs: PairwiseDistances,
        formula: Formula,
        depth: int,
    ) -> None: ...
    def keep_apart(self, tags: Indices) -> None: ...
    def nearest(self, queries: Indices, k: int) -> Lists: ...


def nearest_in_tight_groups(
    search: Search, queries: Indices, ceilings: Floats, k: int
) -> Iterator[tuple[Indices, Lists]]:
    """Some of the queries, by their number, with their answers. The k-th is under each ceiling."""
    sources, targets = search.sources, search.targets
    if len(queries) < _MIN_QUERIES or search.depth == _MAX_DEPTH or targets.quantizer.is_folded:
        return
    live, widths = targets.live, _WIDEST * sources.lengths(queries)
    radii = sources.radii(queries, ceilings, targets)
    left, misses = np.random.default_rng(0).permutation(np.flatnonzero(radii < np.inf)), 0
    while len(left) >= _MIN_QUERIES and misses < _MAX_MISSES:
        pivot = queries[left[0]]
        at_most = sources.distances(pivot, sources, queries[left])[1]
        is_inside = (at_most <= widths[left[0]]) & (radii[left] <= radii[left[0]] + widths[left[0]])
        is_inside[0] = True
        inside, left = left[is_inside], left[~is_inside]
        search_radius = (at_most[is_inside] + radii[inside]).max() * (1 + 1e-9)
        points = live[sources.distances(pivot, targets, live)[0] <= search_radius]
        if len(inside) >= _MIN_QUERIES and len(points) <= _MAX_SHARE * len(live):
            yield inside, _nearest_among(search, queries[inside], points, k)
        else:
            misses += 1


def _nearest_among(search: Search, queries: Indices, points: Indices, k: int) -> Lists:
    """The points ascend, so ties fall as they would among all."""
    is_own = search.sources is search.targets
    quantizer = plain_quantizer(search.sources.vectors.take(queries))
    inner = type(search)(
        search.targets.part(points, quantizer),
        None if is_own else search.sources.part(queries, quantizer),
        SubsetDistances(search.pairs, points if is_own else queries, points),
        search.formula,
        search.depth + 1,
    )
    if search.tags is not None:
        inner.keep_apart(search.tags[points])
    rows = np.searchsorted(points, queries) if is_own else index_range(len(queries))
    found, values = inner.nearest(rows, k)
    return renumbered(found, points), values
