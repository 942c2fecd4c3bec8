from covey._core.buffers cimport Cells
from covey._core.team cimport Team
from covey._pairs.pairs cimport Pairs


cdef int fill_cells(Pairs pairs, Cells out, Team team, bint symmetric) except -1
