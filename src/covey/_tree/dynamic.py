"""The two dynamic cuts of Langfelder, Zhang and Horvath (2008), with the labels of R's package."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from covey._distance.pairwise import PairwiseDistances
from covey._tree.cuts import Cut, by_height
from covey._tree.pam import PamOptions, assign_strays
from covey._tree.shape import Shape
from covey._tree.walks import Branches, split_segments
from covey._utils.arguments import as_real
from covey._utils.arrays import Indices, index_full, index_range
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

_CORE_SCATTER_BY_DEPTH = (0.64, 0.73, 0.82, 0.91, 0.95)


class Limits(NamedTuple):
    cut_height: float
    scatter: float
    gap: float
    split_floor: float


@saved_as("overrides")
@dataclass(frozen=True)
class Overrides:
    """The hybrid's limits, as shares of the way from the low merges to the cut, or as heights."""

    max_core_scatter: float | None
    min_gap: float | None
    min_split_height: float | None
    max_abs_core_scatter: float | None
    min_abs_gap: float | None
    min_abs_split_height: float | None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                as_real(value, field.name, infinite=True)

    def limits(self, low: float, cut: float, deep_split: float | None) -> Limits:
        def given(value: float | None, default: float) -> float:
            return default if value is None else value

        core = _default_core_scatter(deep_split)
        return Limits(
            cut,
            given(
                self.max_abs_core_scatter, low + given(self.max_core_scatter, core) * (cut - low)
            ),
            given(self.min_abs_gap, given(self.min_gap, 0.75 * (1 - core)) * (cut - low)),
            given(self.min_abs_split_height, low + given(self.min_split_height, 0) * (cut - low)),
        )


def _default_core_scatter(deep_split: float | None) -> float:
    if isinstance(deep_split, bool | np.bool_):
        deep_split = 3 * int(deep_split)
    depth = as_real(1 if deep_split is None else deep_split, "deep_split", least=0, most=4)
    # A fraction follows the line that starts at its rounded value, even backwards, as R has it.
    table, column = _CORE_SCATTER_BY_DEPTH, round(depth + 1) - 1
    slope = table[column + 1] - table[column] if column < 4 else 0
    return table[column] + slope * (depth - column)


def _in_standard_form(shape: Shape) -> Shape:
    """Merges by rising peak, with the lower child first: the cuts' rules depend on both."""
    order = np.argsort(shape.peaks, kind="stable")
    number = index_range(2 * shape.n - 1)
    number[shape.n + order] = shape.n + index_range(shape.n - 1)
    return Shape(np.sort(number[shape.children[order]], axis=1), shape.peaks[order])


def _cut_of(labels: Indices) -> Cut:
    return Cut(labels, int(labels.max()) + 1).by_falling_size()


def low_rank(n: int) -> int:
    """The hybrid's limits start from the height of this merge, counted from 1."""
    return max(1, round((n - 1) * 0.05))


def hybrid_cut(
    shape: Shape,
    pairs: PairwiseDistances,
    min_size: int,
    deep_split: float | None,
    cut_height: float | None,
    overrides: Overrides,
    pam: PamOptions | None,
    pool: ThreadPool,
) -> Cut:
    shape = _in_standard_form(shape)
    heights = shape.heights[shape.heights < np.inf]
    # The 0 stands in where no merge is finite.
    levels = np.append(0, heights)
    low, top = levels[min(low_rank(shape.n), len(heights))], levels[-1]
    uncapped = float(low + 0.99 * (top - low) if cut_height is None else cut_height)
    limits = overrides.limits(float(low), min(uncapped, float(top)), deep_split)
    heights = heights[heights <= limits.cut_height]
    if len(heights) < min_size:
        return _cut_of(index_full(shape.n, fill=-1))

    branches = Branches(pairs, min_size, limits)
    branches.grow(shape.children, heights, pool)
    labels, hosts, small_branches = branches.clusters()
    if pam is not None and labels.max() >= 0:
        labels = assign_strays(shape, pairs, labels, hosts, small_branches, pam, uncapped, pool)
    return _cut_of(labels)


def tree_cut(
    shape: Shape,
    min_size: int,
    deep_split: float | None,
    cut_height: float | None,
    pool: ThreadPool,
) -> Cut:
    deep = (
        bool(deep_split)
        if isinstance(deep_split, bool | np.bool_ | None)
        else as_real(deep_split, "deep_split", least=0, most=4) > 0
    )
    shape, n = _in_standard_form(shape), shape.n
    top = float(shape.heights.max(initial=0, where=shape.heights < np.inf))
    height = 0.99 * top if cut_height is None or cut_height > top else cut_height
    levels = np.zeros(2 * n - 1)
    levels[shape.children] = shape.heights[:, None]
    along = by_height(shape, height).labels[shape.leaves]
    is_start = np.diff(along, prepend=-1, append=-1) != 0
    split_segments(levels[shape.leaves], is_start, min_size, deep, pool)
    pieces = (np.cumsum(is_start[:n]) - 1)[shape.starts[:n]]
    return Cut(pieces, int(pieces.max()) + 1).without_small(min_size).by_falling_size()
