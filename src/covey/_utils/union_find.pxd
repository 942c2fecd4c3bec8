# Disjoint sets as an array of parents, in which a root is its own parent.


cdef inline Py_ssize_t find_root(Py_ssize_t* parent, Py_ssize_t item) noexcept nogil:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item
