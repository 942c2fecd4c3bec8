"""Local search over the exemplars: adding, dropping and swapping them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey._affinity.exemplars import Assignment, assign, recentred
from covey._affinity.problem import Clip, Problem
from covey._utils.arrays import (
    Floats,
    Indices,
    group_totals,
    index_full,
    index_range,
    least_in_groups,
)

_TOO_FEW_TO_TELL = 3


class Moves(NamedTuple):
    """One move for each cluster: what it costs in net similarity, and the rows that it promotes
    and demotes (-1 for none)."""

    costs: Floats
    added: Indices
    dropped: Indices


class Neighborhood:
    """The moves that lead away from one assignment."""

    def __init__(self, problem: Problem, assignment: Assignment, preference: Floats) -> None:
        self.problem, self.assignment, self.preference = problem, assignment, preference
        self.exemplars, self.labels, self.losses = assignment
        self.count = len(self.exemplars)
        self.none = index_full(self.count, fill=-1)

    @cached_property
    def _without_own(self) -> Clip:
        """Each row's cost once its exemplar is gone. An exemplar also gives up its preference."""
        nearest, distances = self.problem.nearest(self.exemplars, 2)
        others = np.where(nearest[:, 0] == self.labels, distances[:, 1], distances[:, 0])
        low, offset = self.losses.copy(), self.losses.copy()
        low[self.exemplars], offset[self.exemplars] = -np.inf, -self.preference[self.exemplars]
        return Clip(low, others * self.problem.weights, offset)

    @cached_property
    def _adding_costs(self) -> Floats:
        low = np.full(self.problem.n, -np.inf)
        low[self.exemplars] = 0
        costs = self.problem.column_sums(Clip(low, self.losses, self.losses))
        costs -= self.losses + self.preference
        copies = self.problem.first_copy
        return np.where(np.isin(copies, copies[self.exemplars]), np.inf, costs)

    def adds(self) -> Moves:
        best = least_in_groups(self._adding_costs, self.labels, self.count)
        return Moves(self._adding_costs[best], best, self.none)

    def drops(self) -> Moves:
        _, high, offset = self._without_own
        costs = group_totals(self.labels, high - offset)
        return Moves(costs, self.none, self.exemplars)

    def swaps(self) -> Moves:
        best, costs = self.problem.cheapest_columns(
            self._without_own, self.labels, self.count, self._adding_costs
        )
        return Moves(costs, best, self.exemplars)

    def best_of(self, kinds: Sequence["Kind"]) -> Moves:
        options = [kind(self) for kind in kinds]
        choice = np.argmin([option.costs for option in options], axis=0), index_range(self.count)
        return Moves(*(np.stack(field)[choice] for field in zip(*options, strict=True)))

    def apply(
        self, moves: Moves, most: int, accept: Callable[[Assignment], bool]
    ) -> Assignment | None:
        """Make the cheapest moves together. They may clash, so halve them until accepted."""
        order = np.argsort(moves.costs, kind="stable")
        while most:
            added, dropped = moves.added[order[:most]], moves.dropped[order[:most]]
            exemplars = np.union1d(np.setdiff1d(self.exemplars, dropped), added[added >= 0])
            if len(exemplars) and accept(trial := assign(self.problem, exemplars)):
                return trial
            most //= 2
        return None


Kind = Callable[[Neighborhood], Moves]
ALL_KINDS: tuple[Kind, ...] = (Neighborhood.swaps, Neighborhood.drops, Neighborhood.adds)


def _one_ascent(
    problem: Problem, assignment: Assignment, preference: Floats, kinds: Sequence[Kind]
) -> Assignment | None:
    around = Neighborhood(problem, assignment, preference)
    moves, before = around.best_of(kinds), assignment.net_similarity(preference)
    keeps_count = tuple(kinds) == (Neighborhood.swaps,)

    def accept(trial: Assignment) -> bool:
        allowed = not keeps_count or len(trial.exemplars) == around.count
        return allowed and trial.net_similarity(preference) > before

    return around.apply(moves, int(np.count_nonzero(moves.costs < 0)), accept)


def ascended(
    problem: Problem, assignment: Assignment, preference: Floats, kinds: Sequence[Kind]
) -> Assignment:
    """Make moves of these kinds while that raises the net similarity."""
    while better := _one_ascent(problem, assignment, preference, kinds):
        assignment = better
    return assignment


def without_excess(problem: Problem, assignment: Assignment, preference: Floats) -> Assignment:
    """Oscillating messages can leave far too many exemplars, which shows in that most of them are
    better dropped. Only then is the textbook's result changed."""
    count = len(assignment.exemplars)
    if count <= _TOO_FEW_TO_TELL:
        return assignment
    if (
        np.count_nonzero(Neighborhood(problem, assignment, preference).drops().costs < 0)
        <= 0.75 * count
    ):
        return assignment
    return recentred(
        problem, ascended(problem, assignment, preference, [Neighborhood.drops]), preference
    )


def _one_step_toward(
    problem: Problem, assignment: Assignment, preference: Floats, count: int
) -> Assignment | None:
    around, gap = Neighborhood(problem, assignment, preference), count - len(assignment.exemplars)
    moves = around.adds() if gap > 0 else around.drops()
    most = min(max(abs(gap) // 4, 1), int(np.isfinite(moves.costs).sum()))
    return around.apply(moves, most, lambda trial: 0 <= (count - len(trial.exemplars)) / gap < 1)


def with_count(
    problem: Problem, assignment: Assignment, preference: Floats, count: int
) -> Assignment:
    """Add or drop the best exemplars until there are exactly `count`."""
    while len(assignment.exemplars) != count:
        nearer = _one_step_toward(problem, assignment, preference, count)
        if nearer is None:
            raise ValueError(
                f"n_clusters={count} leaves points that no exemplar may represent; the counts "
                f"that were found possible run from {len(assignment.exemplars)} to {problem.n}"
            )
        assignment = recentred(problem, nearer, preference)
    return assignment
