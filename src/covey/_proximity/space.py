"""Space: prepared rows with the formula that measures them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from covey._core.arrays import Floats, Indices
from covey._core.rows import magnitudes
from covey._proximity.formula import Formula, Term
from covey._proximity.pairs import FunctionPairs, Pairs
from covey._proximity.registry import Definition
from covey._proximity.tiles import GappedPairs, TilePairs

# Between these powers of two, differences of coordinates can be squared, summed and weighted.
_SMALLEST, _LARGEST = -450, 350
_NORMS = (Term.SQUARED, Term.ABSOLUTE, Term.LARGEST, Term.POWER, Term.WHOLE_POWER)


@dataclass(frozen=True)
class Space:
    """Distances run from `queries` to `points`, or among the points if there are no queries."""

    definition: Definition
    points: Floats
    queries: Floats | None
    feature_weights: Floats
    # None unless the rows hold NaN.
    gap_rescale: float | None = None
    function: Callable[..., float] | None = None
    # The order of the largest distance.
    magnitude: float = 1.0

    @property
    def formula(self) -> Formula:
        return self.definition.formula

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.points if self.queries is None else self.queries), len(self.points)

    @property
    def dims(self) -> int:
        return int(self.points.shape[1])

    @property
    def is_plain(self) -> bool:
        """Whether the formula alone gives the distances."""
        return self.gap_rescale is None and self.function is None

    def within_range(self) -> "Space":
        """The same distances, with the rows scaled by a power of two if the sums need that."""
        formula = self.formula
        gapped_units = self.definition.normalise and not self.is_plain
        if gapped_units or formula.term not in (*_NORMS, Term.CANBERRA, Term.BRAY_CURTIS):
            return self
        found = [magnitudes(r.reshape(-1)) for r in (self.points, self.queries) if r is not None]
        least, greatest = min(f[0] for f in found), max(f[1] for f in found)
        if formula.term == Term.SQUARED and not formula.root:
            return replace(self, magnitude=min(greatest * greatest, 1e308))

        low, high = math.frexp(least)[1], math.frexp(greatest)[1]
        shift = 0
        if formula.root and (low < _SMALLEST or high > _LARGEST):
            if high - low <= _LARGEST - _SMALLEST:
                shift = min(_LARGEST - high, 1000)
            else:  # no one scale suits every pair, so each pair is scaled by its own largest gap
                formula = formula._replace(term=Term.WHOLE_POWER, root=False, p=2.0)
        elif formula.term in (Term.POWER, Term.WHOLE_POWER) and high < _SMALLEST:
            shift = 500
        if high + shift > 990:
            shift = -34
        if formula.term in _NORMS:
            formula = formula._replace(factor=formula.factor * 2.0**-shift)
        space = replace(
            self,
            definition=replace(self.definition, formula=formula),
            magnitude=greatest if formula.term in _NORMS else 1.0,
        )
        if not shift:
            return space
        queries = None if self.queries is None else self.queries * 2.0**shift
        return replace(space, points=self.points * 2.0**shift, queries=queries)

    def take(self, rows: Indices) -> "Space":
        return replace(self, points=self.points.take(rows, axis=0))

    def pairs(self) -> Pairs:
        queries = self.points if self.queries is None else self.queries
        if self.function is not None:
            others = None if self.queries is None else self.points
            return FunctionPairs(self.function, queries, others)
        arguments = (self.formula, queries, self.points, self.feature_weights, self.magnitude)
        if self.gap_rescale is None:
            return TilePairs(*arguments)
        return GappedPairs(
            *arguments,
            rescale=self.gap_rescale,
            centre=self.definition.centre,
            normalise=self.definition.normalise,
        )
