"""What a tile computes from two prepared rows. terms.pxd is the kernels' side of this."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from covey._core.arrays import Floats


class Term(IntEnum):
    """An accumulation over the features of rows x and y."""

    SQUARED = 0  # sum of (x - y)^2
    ABSOLUTE = 1  # sum of |x - y|
    LARGEST = 2  # max of |x - y|
    PRODUCT = 3  # sum of x y
    POWER = 4  # (sum of |x - y|^p)^(1/p)
    WHOLE_POWER = 5  # the same for a whole p below 16
    ANGLE = 6  # 2 atan2(|x - y|, |x + y|)
    UNEQUAL = 7  # weighted share of x != y
    JACCARD = 8
    CANBERRA = 9
    BRAY_CURTIS = 10


class Formula(NamedTuple):
    """distance = min(limit, factor * term), with the term's square root first if `root`."""

    term: Term
    root: bool = False
    factor: float = 1.0
    limit: float = math.inf
    p: float = 2.0

    def finish(self, terms: Floats) -> Floats:
        """Turn terms into distances, in place, exactly as a tile does."""
        if self.root:
            np.sqrt(terms, out=terms)
        if self.factor != 1:
            with np.errstate(over="ignore"):
                terms *= self.factor
        return np.minimum(terms, self.limit, out=terms) if self.limit < math.inf else terms

    def term_above(self, distance: float) -> float:
        """A little more than any term that finishes at this distance or less."""
        term = math.inf if distance >= self.limit else distance / self.factor * (1 + 1e-9)
        return (term * term if self.root else term) + 1e-300
