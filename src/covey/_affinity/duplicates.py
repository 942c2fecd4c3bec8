"""The distinct rows, which pass the messages. Many equal rows go on as one, with their weight.

Equal rows all tie as exemplars, so each would store messages for all the others, and the tie rule
would take long to choose. A few do no such harm, and stay as the textbook has them.
"""

from dataclasses import dataclass

import numpy as np

from covey._utils.arrays import Floats, Indices, group_totals, index_range

# Equal rows go on as one once there are this many equal pairs for each.
_EQUAL_PAIRS_PER_ROW = 1 / 2


@dataclass(frozen=True)
class DistinctRows:
    # The first row of each, and which of those each row is.
    firsts: Indices
    of_row: Indices
    weights: Floats

    @classmethod
    def of(cls, first_copy: Indices, weights: Floats) -> "DistinctRows":
        rows, counts = index_range(len(weights)), np.bincount(first_copy)
        if counts @ (counts - 1) / 2 < _EQUAL_PAIRS_PER_ROW * len(rows):
            return cls(rows, rows, weights)
        firsts, of_row = np.unique(first_copy, return_inverse=True)
        return cls(firsts, of_row, group_totals(of_row, weights))

    @property
    def are_rows(self) -> bool:
        return len(self.firsts) == len(self.of_row)

    def greatest(self, values: Floats) -> Floats:
        """By distinct row, from a value for each row."""
        greatest = values[self.firsts]
        np.maximum.at(greatest, self.of_row, values)
        return greatest

    def by_rows(self, matrix: Floats) -> Floats:
        return matrix if self.are_rows else matrix[np.ix_(self.of_row, self.of_row)]
