"""What a tile computes from two prepared rows. terms.pxd is the kernels' side of this."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from covey._utils.arrays import Floats


class Overlap(Enum):
    """A sum over the columns that two rows share, which gives a term from the rows' own sums."""

    PRODUCTS = auto()  # of x y
    LEAST = auto()  # of the lesser of |x| and |y|, where their signs agree


@dataclass(frozen=True, eq=False)
class Term:
    """An accumulation over the features of two rows, with what may be assumed of it."""

    # Its number in terms.pxd.
    code: int
    # It sums |x - y| to this power, so a column's weight is a scale. `Formula.p` overrides it.
    power: float | None = None
    # It is a norm of x - y, or the square of one, so scaling the rows scales it.
    is_norm: bool = False
    # Scaling the rows leaves it alone, though its sums can overflow.
    is_ratio: bool = False
    # The distance to a box bounds those to the points inside, so a kd-tree can search it.
    has_boxes: bool = False
    # It rises with |x - y|, which x.y gives, so the quantized index can search it.
    has_products: bool = False
    # It takes the nearer of y and -y.
    is_folded: bool = False
    # Each column adds its weighted part, so with gaps those that are there stand in for all.
    adds_parts: bool = False
    # It reads whatever is not 0 as true, and is a function of the counts in counts.pxd.
    is_counted: bool = False
    # On rows of 0 and 1, those counts give it.
    suits_bits: bool = False
    # Equal rows are 0 apart.
    is_reflexive: bool = True
    # It is 1 for rows that share no column, and with no negative value it is never more.
    saturates: bool = False
    # The root of its distance is Euclidean, in coordinates that are never made (Gower, 1971).
    has_euclidean_roots: bool = False
    overlap: Overlap | None = None

    def __deepcopy__(self, memo: object) -> "Term":
        """It is known by its identity."""
        return self


class Formula(NamedTuple):
    """distance = min(limit, factor * term / divisor), with the term's root first if `root`."""

    term: Term
    root: bool = False
    factor: float = 1.0
    limit: float = math.inf
    # For the terms that take any power, and then its root.
    p: float = 0.0
    # Unlike a factor, it makes 3 of 10 exactly 0.3.
    divisor: float = 1.0
    # By feature, for the term that has them.
    caps: Floats | None = None

    @property
    def power(self) -> float | None:
        return self.p or self.term.power

    @property
    def square_gain(self) -> float:
        """The distance over the sum of (x - y)^2, if that is fixed; or 0."""
        return self.factor / self.divisor if self.term.power == 2 and not self.root else 0.0

    @property
    def changes_terms(self) -> bool:
        return self.root or self.factor != 1 or self.divisor != 1 or self.limit < math.inf

    def finish(self, terms: Floats) -> Floats:
        """Turn terms into distances, in place, exactly as a tile does."""
        if self.root:
            np.sqrt(terms, out=terms)
        if self.divisor != 1:
            terms /= self.divisor
        if self.factor != 1:
            with np.errstate(over="ignore"):
                terms *= self.factor
        return np.minimum(terms, self.limit, out=terms) if self.limit < math.inf else terms

    def of_squares(self, squares: Floats) -> Floats:
        """The distances at these squared Euclidean ones, under SQUARED or ANGLE."""
        if self.term.power is None:
            return self.finish(2 * np.arcsin(np.minimum(np.sqrt(squares) / 2, 1)))
        return self.finish(squares.copy())

    def term_above(self, distance: float) -> float:
        """A little more than any term that finishes at this distance or less."""
        gain = self.factor / self.divisor
        term = math.inf if distance >= self.limit else distance / gain * (1 + 1e-9)
        return (term * term if self.root else term) + 1e-300
