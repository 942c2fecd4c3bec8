"""Rebuilding a tree with a higher threshold, so that it fits a budget.

Each attempt builds a new tree from the same features, and the old one is never touched.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._birch.features import Features
from covey._birch.growth import Tree
from covey._birch.settings import Settings
from covey._utils.arrays import Mask
from covey._utils.memory import format_bytes
from covey._utils.thread_pool import ThreadPool

# Outliers take up at most this share of the budget.
_OUTLIER_SHARE = 0.2
# Once a threshold is high enough, this many more attempts may go to lowering it again.
_BISECTIONS = 6
# An overflow leaves at most this share of the budget taken.
_MAX_LOAD = 0.8


def budget_load(tree: Tree) -> float:
    """The share of its budget that a tree takes."""
    settings, count = tree.settings, tree.n_entries + len(tree.outliers)
    return max(count / settings.max_entries, tree.nbytes / settings.max_memory)


def distinct(features: Features, settings: Settings) -> Features:
    """As the means above move, a copy of a row can be sent to another leaf than the row was."""
    return features.with_copies_merged() if settings.max_entry_weight == math.inf else features


def _doubtful(held: Features, settings: Settings) -> Mask:
    """The possible outliers: of those well below the average weight, the lightest and remotest."""
    is_doubtful: Mask = held.weights < settings.outlier_fraction * held.weights.mean()
    most = int(_OUTLIER_SHARE * min(len(held), settings.max_entries))
    if is_doubtful.sum() > most:
        remoteness = np.abs(held.centroids - np.median(held.centroids, axis=0)).sum(axis=1)
        is_doubtful[np.lexsort((-remoteness, held.weights))[most:]] = False
    return is_doubtful


def built(
    old: Tree, entries: Features, doubtful: Features, threshold: float, pool: ThreadPool
) -> Tree:
    """Doubtful features are taken in only where an entry absorbs them."""
    tree = Tree(old.settings, old.dims, threshold)
    tree.n_seen, tree.total_weight = old.n_seen, old.total_weight
    tree.insert_features(entries, False, pool)
    if len(doubtful):
        tree.outliers = doubtful.take(tree.insert_features(doubtful, True, pool))
    return tree


def _next_threshold(tree: Tree, share: float, min_factor: float) -> float:
    """One at which about this share of the entries would merge with a neighbor."""
    steps = tree.merging_thresholds()
    steps = np.sort(steps[steps < np.inf])
    guess = float(steps[min(int(share * tree.n_entries), len(steps) - 1)]) if len(steps) else 0.0
    return max(guess * (1 + 1e-9), tree.threshold * min_factor)


@dataclass
class _Attempts:
    """Builds from the same entries, in search of a load from `least` to `most`."""

    old: Tree
    held: Features
    load: Callable[[Tree], float]
    least: float
    most: float
    pool: ThreadPool

    def __post_init__(self) -> None:
        self.entries, self.doubtful = self.held, self.held[:0]
        if self.old.settings.outlier_fraction:
            is_doubtful = _doubtful(self.held, self.old.settings)
            self.entries, self.doubtful = self.held.take(~is_doubtful), self.held.take(is_doubtful)

    @cached_property
    def span(self) -> float:
        """No two centroids are farther apart."""
        centroids = self.held.centroids
        return float(np.ptp(centroids - centroids[0])) * math.sqrt(self.old.dims)

    def at(self, threshold: float) -> Tree:
        return built(self.old, self.entries, self.doubtful, threshold, self.pool)

    def raised(self, threshold: float, too_low: float | None) -> tuple[Tree, float | None]:
        """The first tree that is small enough, and the last threshold that was too low. If none
        is, the first with a load of at most 1, and None."""
        tree, passable = self.at(threshold), None
        for attempt in itertools.count():
            if self.load(tree) <= self.most:
                return tree, too_low
            if self.load(tree) <= 1:
                passable = passable or tree
            # No union is wider than this, so a higher threshold could change nothing.
            widest = 2 * (self.span + 2 * max(self.old.threshold, threshold))
            if tree.threshold >= widest or (passable and attempt > _BISECTIONS):
                break
            too_low, excess = tree.threshold, 1 - self.most / self.load(tree)
            higher = _next_threshold(tree, min(2 * excess + 0.1, 0.9), 1 + 0.01 * 2.0**attempt)
            tree = self.at(min(higher or widest, widest))
        if passable is None:
            raise _no_room(self.old)
        return passable, None

    def lowered(self, tree: Tree, too_low: float, steps: int, after_fall: float) -> Tree:
        """By bisection; but while the load is under half of the least, a step goes only the share
        `after_fall` of the way up from the threshold that is too low."""
        for _ in range(steps):
            if self.load(tree) >= self.least:
                break
            share = 0.5 if self.load(tree) > self.least / 2 else after_fall
            trial = self.at(too_low + share * (tree.threshold - too_low))
            if self.load(trial) <= self.most:
                tree = trial
            else:
                too_low = trial.threshold
        return tree

    def rebuilt(self, threshold: float, is_guess: bool = False) -> Tree:
        """A tree whose load is as wanted if it can be, and at most 1 in any case.

        The threshold starts as given, rises until the tree is small enough, and is bisected if that
        overshoots: down to the old tree's, if the given one is only a guess.
        """
        tree, too_low = self.raised(threshold, self.old.threshold if is_guess else None)
        if too_low is None:
            return tree
        # Whole clusters collapse just past their radius, so a deep fall calls for a long step back.
        tree = self.lowered(tree, too_low, _BISECTIONS, after_fall=0.2)
        if is_guess and self.load(tree) < self.least / 2:
            # Entries that are about as wide as all the data would all merge at their own threshold.
            # So this build merges at a lower one.
            threshold = tree.threshold
            tree = self.lowered(tree, 0.0, 2 * _BISECTIONS, after_fall=0.5)
            tree.set_threshold(threshold)
        return tree


def _no_room(tree: Tree) -> Exception:
    settings = tree.settings
    if settings.max_entry_weight < math.inf:
        return ValueError(
            f"entries of at most max_entry_weight={settings.max_entry_weight:g} cannot hold the "
            "data within the budget of entries or memory; raise one of them. The tree keeps the "
            f"{tree.n_seen} rows that it had taken"
        )
    return MemoryError(
        f"max_memory is {format_bytes(settings.max_memory)}, which does not hold one node of "
        f"{tree.dims} columns; raise it, or lower branching and leaf_capacity"
    )


def after_overflow(old: Tree, row: Features, pool: ThreadPool) -> Tree:
    """The tree with the row that it had no room for, and with room to spare."""
    with_copies = old.entries(old.outliers, row)
    held = distinct(with_copies, old.settings)
    is_roomy = len(held) <= _MAX_LOAD * len(with_copies)
    # In many columns, far less than a hundredth more doubles an entry's volume.
    min_factor = min(1.01, 2 ** (1 / old.dims))
    guess = old.threshold if is_roomy else _next_threshold(old, 0.7, min_factor)
    tree = _Attempts(old, held, budget_load, 0.5, _MAX_LOAD, pool).rebuilt(guess, not is_roomy)
    tree.n_seen += 1
    tree.total_weight += float(row.weights[0])
    return tree


def merged(old: Tree, more: Features, threshold: float, pool: ThreadPool) -> Tree:
    held = distinct(old.entries(old.outliers, more), old.settings)
    return _Attempts(old, held, budget_load, 0.7, 1, pool).rebuilt(threshold)


def condensed(old: Tree, max_entries: int, min_weight: float, pool: ThreadPool) -> Tree:
    def load(tree: Tree) -> float:
        return max(tree.n_entries / max_entries, budget_load(tree))

    tree = old
    if old.n_entries > max_entries:
        held = distinct(old.entries(old.outliers), old.settings)
        tree = _Attempts(old, held, load, 0.8, 1, pool).rebuilt(old.threshold)
    entries = distinct(tree.entries(), tree.settings)
    is_light = entries.weights < min_weight
    if is_light.all():
        raise ValueError(
            f"min_weight={min_weight:g} would leave no entry; the heaviest weighs "
            f"{entries.weights.max():g}"
        )
    if not is_light.any() and not len(tree.outliers):
        return tree
    doubtful = Features.joined(entries.take(is_light), tree.outliers)
    return built(tree, entries.take(~is_light), doubtful, tree.threshold, pool)
