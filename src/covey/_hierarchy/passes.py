"""Passes: the steps of linkage that read every pair, as opposed to those that merge."""

from covey._core.arrays import Floats, Indices
from covey._core.memory import Budget
from covey._core.team import Team
from covey._hierarchy.groups import Groups
from covey._hierarchy.stores.screened import ScreenedCentres
from covey._neighbors.finder import Finder
from covey._pairs.fill import fill
from covey._pairs.pairs import Pairs
from covey._spaces.space import Space


class Passes:
    """These run in this process. A subclass may run them elsewhere, for the same answers."""

    def take(self, rows: Indices) -> "Passes":
        """Those of the space of these rows."""
        return self

    def finder(self, space: Space, team: Team, budget: Budget) -> Finder:
        return space.finder(team, budget)

    def fill(self, pairs: Pairs, square: Floats, team: Team) -> None:
        fill(pairs, square, team, symmetric=True)

    def nearest_groups(self, groups: Groups, k: int) -> tuple[Indices, Floats]:
        return groups.nearest(k)

    def fill_groups(self, groups: Groups, square: Floats) -> None:
        groups.fill(square)

    def nearest_centres(
        self, centres: ScreenedCentres, space: Space, slots: Indices, k: int
    ) -> tuple[Indices, Floats]:
        return centres.nearest(slots, k)
