"""DynamicSearch: an index of centres as the merge loops call it, without the GIL."""

import numpy as np


cdef class DynamicSearch:
    """This one calls any `NeighborIndex`. The heap loop searches up to `batch` slots at once."""

    def __init__(self, index):
        self.index, self.batch = index, 16

    cdef int nearest(
        self, const Py_ssize_t* slots, Py_ssize_t count, Py_ssize_t k, double bound,
        Py_ssize_t* neighbours, double* costs,
    ) except -1 nogil:
        """The k cheapest for each of the slots, in their order. It may give (-1, bound) in place of
        any that cost as much as that."""
        with gil:
            lists = self.index.nearest(k, np.array(<Py_ssize_t[:count]><Py_ssize_t*>slots))
            np.asarray(<Py_ssize_t[:count, :k]>neighbours)[:] = lists[0]
            np.asarray(<double[:count, :k]>costs)[:] = lists[1]
        return 0

    cdef int update(self, const Union* step) except -1 nogil:
        """After the table of centres has made the union."""
        with gil:
            self.index.update(step.kept, step.heavy + step.light - step.kept)
        return 0
