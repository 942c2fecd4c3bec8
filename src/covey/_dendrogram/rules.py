"""The calls that cut a tree, kept so that they can be made again on another."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from covey._core.arguments import as_count, as_real
from covey._core.saving import saved_as
from covey._core.team import Team
from covey._dendrogram import cuts
from covey._dendrogram.cuts import Cut
from covey._dendrogram.dynamic import Overrides, hybrid_cut, tree_cut
from covey._dendrogram.pam import PamOptions
from covey._dendrogram.shape import Shape
from covey._pairs.pairs import Pairs

# Most rules never ask for them.
LazyPairs: TypeAlias = Callable[[], Pairs]


class Rule(ABC):
    @abstractmethod
    def __call__(self, shape: Shape, pairs: LazyPairs, team: Team) -> Cut:
        """Where a tree cannot have the number of clusters that is asked for, the nearest."""


@saved_as("count_rule")
@dataclass
class ByCount(Rule):
    n_clusters: int
    min_size: int = 1
    count_small: bool = True

    def __call__(self, shape: Shape, pairs: LazyPairs, team: Team) -> Cut:
        count = min(max(self.n_clusters, shape.fewest_clusters), shape.n)
        if not self.count_small:
            misses = abs(cuts.large_counts(shape, self.min_size) - self.n_clusters)
            count = shape.fewest_clusters + int(misses.argmin())
        return cuts.by_count(shape, count).without_small(self.min_size)


@saved_as("limit_rule")
@dataclass
class ByLimits(Rule):
    height: float = math.inf
    branch_length: float | None = None
    max_size: int | None = None
    min_size: int = 1

    def __call__(self, shape: Shape, pairs: LazyPairs, team: Team) -> Cut:
        if self.branch_length is None:
            cut = cuts.by_height(shape, self.height, self.max_size)
        else:
            cut = cuts.by_branch_length(shape, self.branch_length, self.max_size)
        return cut.without_small(self.min_size)


@saved_as("gap_rule")
@dataclass
class ByWidestGap(Rule):
    min_size: int

    def __call__(self, shape: Shape, pairs: LazyPairs, team: Team) -> Cut:
        return cuts.by_widest_gap(shape).without_small(self.min_size)


@saved_as("dynamic_rule")
@dataclass
class Dynamic(Rule):
    min_size: int
    deep_split: float | bool | None
    cut_height: float | None
    # The method "tree" has neither.
    overrides: Overrides | None
    pam: PamOptions | None

    def __post_init__(self) -> None:
        self.min_size = as_count(self.min_size, "min_size")
        if self.cut_height is not None:
            as_real(self.cut_height, "cut_height", least=0, infinite=True)

    def __call__(self, shape: Shape, pairs: LazyPairs, team: Team) -> Cut:
        common = min(self.min_size, shape.n + 1), self.deep_split, self.cut_height
        if self.overrides is None:
            return tree_cut(shape, *common, team)
        return hybrid_cut(shape, pairs(), *common, self.overrides, self.pam, team)
