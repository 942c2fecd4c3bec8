"""The calls that cut a tree, kept so that they can be made again on another."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._distance.pairwise import PairwiseDistances
from covey._tree import cuts, stopped
from covey._tree.condensed import Choice, CondensedTree
from covey._tree.cuts import Cut
from covey._tree.dynamic import Overrides, hybrid_cut, low_rank, tree_cut
from covey._tree.pam import PamOptions
from covey._tree.shape import Shape
from covey._utils.arguments import as_choice, as_count, as_real
from covey._utils.arrays import Floats
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

_AT_INF = "cut(height=np.inf) keeps the merges that were"


class Leaves(NamedTuple):
    """What a rule may need beside the tree's shape."""

    # Most rules never ask for them.
    pairs: Callable[[], PairwiseDistances]
    weights: Floats | None
    cores: Floats | None


class Rule(ABC):
    @abstractmethod
    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        """Where a tree cannot have the number of clusters that is asked for, the nearest."""

    @abstractmethod
    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        """The whole tree's cut, from the merges up to this height; or `stopped.refuse`."""

    def cut(self, shape: Shape, max_height: float | None, leaves: Leaves, pool: ThreadPool) -> Cut:
        if (height := stopped.stopping_height(shape, max_height)) is None:
            return self(shape, leaves, pool)
        return self._of_stopped(shape, height, leaves, pool)


@saved_as("count_rule")
@dataclass
class ByCount(Rule):
    n_clusters: int
    min_size: int = 1
    count_small: bool = True

    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        count = min(max(self.n_clusters, shape.fewest_clusters), shape.n)
        if not self.count_small:
            misses = abs(cuts.large_counts(shape, self.min_size) - self.n_clusters)
            count = shape.fewest_clusters + int(misses.argmin())
        return cuts.by_count(shape, count).without_small(self.min_size)

    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        if self.count_small:
            is_proved = self.n_clusters >= shape.fewest_clusters
        else:
            is_proved = self.n_clusters > stopped.max_large_clusters_above(shape, self.min_size)
        if not is_proved:
            stopped.refuse(f"n_clusters={self.n_clusters}", height, _AT_INF)
        return self(shape, leaves, pool)


@saved_as("limit_rule")
@dataclass
class ByLimits(Rule):
    height: float = math.inf
    branch_length: float | None = None
    max_size: int | None = None
    min_size: int = 1
    # Only `max_size` was given. A limit that was given as inf asks for the merges that were made.
    is_by_size: bool = False

    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        if self.branch_length is None:
            name, limit, known = "height", self.height, height
        else:
            name, limit = "branch_length", self.branch_length
            known = stopped.shortest_missing_branch(shape, height)
        is_open = self.is_by_size or known < limit < math.inf
        if is_open and (self.max_size or math.inf) >= stopped.min_size_of_a_union(shape):
            what = f"max_size={self.max_size}" if self.is_by_size else f"{name}={limit:g}"
            stopped.refuse(what, height, _AT_INF)
        return self(shape, leaves, pool)

    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        if self.branch_length is None:
            cut = cuts.by_height(shape, self.height, self.max_size)
        else:
            cut = cuts.by_branch_length(shape, self.branch_length, self.max_size)
        return cut.without_small(self.min_size)


@saved_as("gap_rule")
@dataclass
class ByWidestGap(Rule):
    min_size: int

    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        return cuts.by_widest_gap(shape).without_small(self.min_size)

    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        """It is known only if one merge is missing, and the gap below that is the widest."""
        gaps = np.diff(np.sort(shape.peaks[shape.peaks < np.inf]), append=height)
        if shape.fewest_clusters > 2 or not len(gaps) or gaps[-1] < gaps.max():
            stopped.refuse("the longest branch", height, _AT_INF)
        return cuts.by_height(shape, height).without_small(self.min_size)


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

    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        common = min(self.min_size, shape.n + 1), self.deep_split, self.cut_height
        if self.overrides is None:
            return tree_cut(shape, *common, pool)
        return hybrid_cut(shape, leaves.pairs(), *common, self.overrides, self.pam, pool)

    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        if self.overrides is not None and self.min_size <= len(shape.made) < low_rank(shape.n):
            stopped.refuse("the hybrid cut, with under 5% of the merges,", height)
        if self.cut_height is None or self.cut_height > height:
            stopped.refuse(f"cut_height={self.cut_height}", height, f"pass cut_height={height!r}")
        return self(stopped.at_their_lowest(shape, height), leaves, pool)


@saved_as("persistent_rule")
@dataclass
class Persistent(Rule):
    min_size: int
    method: str = "eom"
    epsilon: float = 0.0
    max_size: int | None = None
    allow_single: bool = False

    def __post_init__(self) -> None:
        self.min_size = as_count(self.min_size, "min_size", least=2)
        self.method = as_choice(self.method, "method", ("eom", "leaf"))
        self.epsilon = as_real(self.epsilon, "epsilon", least=0)
        self.allow_single = bool(self.allow_single)
        if self.max_size is not None:
            self.max_size = as_count(self.max_size, "max_size", least=self.min_size)

    def choose(self, shape: Shape, weights: Floats | None, cores: Floats | None) -> Choice:
        tree = CondensedTree.of(shape, weights, cores, self.min_size)
        return tree.choose(self.method, self.epsilon, self.max_size or math.inf, self.allow_single)

    def __call__(self, shape: Shape, leaves: Leaves, pool: ThreadPool) -> Cut:
        choice = self.choose(shape, leaves.weights, leaves.cores)
        return Cut(choice.labels, len(choice.chosen))

    def _of_stopped(self, shape: Shape, height: float, leaves: Leaves, pool: ThreadPool) -> Cut:
        stopped.refuse("a cluster's persistence", height)
