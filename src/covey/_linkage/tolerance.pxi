"""TieTolerance: how far apart two costs must be for any rounding to order them alike.

If each merge leads its runners-up by that much, there is only one tree, and any engine gives it. A
runner-up is another merge, which shows in the heights, or a third cluster that is as close to one
of the two, which only the store can see.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

# The rounding of a height after thousands of updates. Among 50,000 random heights, two fall this
# close once in some thousand trees.
cdef double RELATIVE = 2.0**-42


class Tied(Exception):
    """A choice between two merges was tied, or within rounding of it."""


cdef class TieTolerance:
    """A height may also be off by `slack`. A cost is a height, or its square."""

    def __init__(self, double slack, bint squared=False):
        self.relative, self.absolute, self.squared = RELATIVE * (1 + squared), slack, squared

    cdef double around(self, double cost) noexcept nogil:
        if not 0 <= cost < INFINITY:
            return 0
        cdef double slope = 2 * sqrt(cost) + self.absolute if self.squared else 1
        return self.relative * cost + slope * self.absolute

    cdef int require_lead(self, double cost, double runner_up) except -1 nogil:
        """`runner_up` may be a lower bound. Clusters that are infinitely far apart never merge."""
        if runner_up <= cost + self.around(cost) < INFINITY:
            with gil:
                raise Tied
        return 0

    def require_distinct(self, costs):
        cdef const double[::1] rising = np.sort(costs)
        cdef Py_ssize_t at
        for at in range(1, rising.shape[0]):
            self.require_lead(rising[at - 1], rising[at])
