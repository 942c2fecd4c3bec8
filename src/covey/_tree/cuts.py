"""The static cuts. Each marks the merges whose subtrees stay whole, in linear time."""

from typing import NamedTuple

import numpy as np

from covey._neighbors.cores import ALMOST
from covey._tree.shape import Shape
from covey._tree.walks import flat_labels, subtree_max
from covey._utils.arguments import as_count
from covey._utils.arrays import Floats, Indices, Mask, group_sizes, index_range, renumbered

_NEVER_JOIN = "never join (past max_height, not connected, or infinitely distant)"


class Cut(NamedTuple):
    labels: Indices
    n_clusters: int
    # A level at which a line across the tree shows the cut, if there is one.
    height: float | None = None

    def without_small(self, min_size: int, weights: Floats | None = None) -> "Cut":
        if min_size <= 1 and weights is None:
            return self
        is_kept = np.bincount(self.labels, weights) >= ALMOST * min_size
        numbers = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
        return Cut(numbers.take(self.labels), int(is_kept.sum()), self.height)

    def by_falling_size(self) -> "Cut":
        sizes = group_sizes(self.labels, self.n_clusters)
        numbers = np.argsort(np.argsort(-sizes, kind="stable"))
        return Cut(renumbered(self.labels, numbers), self.n_clusters, self.height)


def _keeping(shape: Shape, whole: Mask, height: float | None = None) -> Cut:
    return Cut(*flat_labels(shape.children, whole), height)


def as_cluster_count(value: object, shape: Shape) -> int:
    count = as_count(value, "n_clusters", most=shape.n)
    if count < shape.fewest_clusters:
        raise ValueError(
            f"n_clusters must be at least {shape.fewest_clusters}, not {count}: that many "
            f"clusters {_NEVER_JOIN}"
        )
    return count


def first_merges(shape: Shape, count: int) -> Mask:
    """Those that leave this many clusters."""
    return index_range(shape.n - 1) < shape.n - count


def level_above(shape: Shape, is_kept: Mask) -> float | None:
    """One that parts these merges from the others, if there is one."""
    below = float(shape.heights.max(initial=0, where=is_kept))
    above = float(shape.heights.min(initial=np.inf, where=~is_kept))
    return below / 2 + above / 2 if below < above < np.inf else None


def by_count(shape: Shape, count: int) -> Cut:
    is_kept = first_merges(shape, count)
    return _keeping(shape, is_kept, level_above(shape, is_kept))


def large_counts(shape: Shape, min_size: int) -> Indices:
    """The clusters of at least that size, for each count of all clusters from the fewest up."""
    is_large = (shape.counts >= min_size).astype(np.intp)
    gains = is_large[shape.children].sum(axis=1) - is_large[shape.n :]
    return np.cumsum(np.append(is_large[-1], gains[::-1]))[shape.fewest_clusters - 1 :]


def as_large_count(value: object, shape: Shape, min_size: int) -> int:
    count, possible = as_count(value, "n_clusters"), large_counts(shape, min_size)
    if count > possible.max():
        raise ValueError(
            f"no cut has {count} clusters of at least {min_size} rows: the most is "
            f"{possible.max()}; lower n_clusters or min_size"
        )
    if count < possible[0]:
        raise ValueError(
            f"n_clusters must be at least {possible[0]}, not {count}: that many clusters of at "
            f"least {min_size} rows {_NEVER_JOIN}"
        )
    return count


def _up_to_size(
    shape: Shape, whole: Mask, max_size: int | None, height: float | None = None
) -> Cut:
    if max_size is not None and (is_over := whole & (shape.counts[shape.n :] > max_size)).any():
        whole, height = whole & ~is_over, None
    return _keeping(shape, whole, height)


def by_height(shape: Shape, height: float, max_size: int | None = None) -> Cut:
    whole = (shape.peaks <= height) & (shape.peaks < np.inf)
    return _up_to_size(shape, whole, max_size, height if height < np.inf else None)


def by_branch_length(shape: Shape, length: float, max_size: int | None) -> Cut:
    lower_child = shape.node_heights(0).take(shape.children).min(axis=1)
    longest = subtree_max(shape.children, shape.heights - lower_child)
    return _up_to_size(shape, (longest <= length) & (longest < np.inf), max_size)


def by_widest_gap(shape: Shape) -> Cut:
    levels = np.sort(shape.peaks[shape.peaks < np.inf])
    if len(levels) < 2 or levels[0] == levels[-1]:
        return by_height(shape, np.inf)
    below = int(np.diff(levels).argmax())
    middle = float(levels[below] / 2 + levels[below + 1] / 2)
    return by_height(shape, float(levels[below]))._replace(height=middle)
