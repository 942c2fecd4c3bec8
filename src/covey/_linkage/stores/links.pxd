# A cluster's neighbors, as a hash table with linear probing (Knuth, 1998, section 6.4).

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from covey._utils.scratch cimport allocate


cdef struct Link:
    int32_t other
    int32_t edge  # 0 in an empty cell


cdef struct Links:
    Link* cells  # at least one of them is empty
    int32_t capacity
    int32_t count


cdef inline Py_ssize_t home_of(const Links* links, int32_t other) noexcept nogil:
    cdef uint32_t mixed = <uint32_t>other * <uint32_t>2654435769U
    return <uint64_t>mixed * <uint64_t>links.capacity >> 32


cdef inline Link* cell_for(const Links* links, int32_t other) noexcept nogil:
    """The link to this cluster, or else the empty cell that would take it."""
    cdef Py_ssize_t at = home_of(links, other)
    while links.cells[at].edge and links.cells[at].other != other:
        at = at + 1 if at + 1 < links.capacity else 0
    return links.cells + at


cdef inline Py_ssize_t gather(
    const Links* links, Py_ssize_t start, Py_ssize_t n_cells, Link* found
) noexcept nogil:
    """The links in some cells, without a branch, as no predictor can tell which are empty."""
    cdef Py_ssize_t at, count = 0
    for at in range(start, min(start + n_cells, links.capacity)):
        found[count] = links.cells[at]
        count += links.cells[at].edge != 0
    return count


cdef inline void add_link(Links* links, Link link) noexcept nogil:
    """There must be room, and no link to that cluster yet."""
    cell_for(links, link.other)[0] = link
    links.count += 1


cdef inline void remove_link(Links* links, int32_t other) noexcept nogil:
    """Later links move back into the hole, so that no search stops short of them."""
    cdef Py_ssize_t home, hole = cell_for(links, other) - links.cells, at = hole
    while True:
        at = at + 1 if at + 1 < links.capacity else 0
        if not links.cells[at].edge:
            break
        home = home_of(links, links.cells[at].other)
        if (home <= hole) + (hole < at) + (at < home) == 2:  # in this order, round the table
            links.cells[hole], hole = links.cells[at], at
    links.cells[hole].edge = 0
    links.count -= 1


cdef inline Py_ssize_t round_size(Py_ssize_t size) noexcept nogil:
    """Up to four leading bits, as blocks of a few sizes are quick to use again."""
    cdef Py_ssize_t step = 1
    while size > 16 * step:
        step *= 2
    return (size + step - 1) & -step


cdef inline int make_room(Links* links, Py_ssize_t more) except -1 nogil:
    """Afterwards the table is neither too full to probe, nor too empty to scan."""
    cdef Py_ssize_t at, wanted = links.count + more, capacity = links.capacity
    if 4 * wanted < 3 * capacity and capacity <= 8 * (wanted + 1):
        return 0
    capacity = round_size(2 * wanted + 1)
    cdef Links old = links[0]
    links[0] = Links(<Link*>allocate(capacity, sizeof(Link)), capacity, 0)
    memset(links.cells, 0, capacity * sizeof(Link))
    for at in range(old.capacity):
        if old.cells[at].edge:
            add_link(links, old.cells[at])
    free(old.cells)
    return 0
