"""A tree as Newick text, in linear time at any depth."""

from covey._inputs.names import on_one_line
from covey._utils.arrays import index_full, index_zeros

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

import re


# Readers turn an unquoted underscore into a space, so that is quoted too.
is_plain = re.compile(r"[A-Za-z0-9.+-]+").fullmatch


cdef str quoted(name):
    text = on_one_line(name)
    return text if is_plain(text) else "'" + text.replace("'", "''") + "'"


def newick(const Py_ssize_t[:, ::1] children, const double[::1] node_heights, names, notes):
    """`notes` has a text for each merge, or is None.

    Merges at height inf were never made, so they are one node, whose branches have no length.
    """
    cdef Py_ssize_t n = children.shape[0] + 1, node, size = 1
    cdef Py_ssize_t[::1] path = index_full(n, fill=2 * n - 2), visits = index_zeros(2 * n - 1)
    cdef list parts = []
    cdef double own, above
    cdef bint is_written
    while size:
        node = path[size - 1]
        own, above = node_heights[node], node_heights[path[size - 2]] if size > 1 else 0
        is_written = own < INFINITY or above < INFINITY
        if node >= n and visits[node] < 2:
            parts.append("," if visits[node] else "(" if is_written else "")
            path[size] = children[node - n, visits[node]]
            visits[node] += 1
            size += 1
            continue
        if node < n:
            parts.append(str(node) if names is None else quoted(names[node]))
        elif is_written:
            parts.append(")" if notes is None else ")" + notes[node - n])
        size -= 1
        if size and max(own, above) < INFINITY:
            parts.append(f":{above - own!r}")
        PyErr_CheckSignals()
    return "".join(parts) + ";"
