"""Single, complete, average and weighted linkage of the pairs that a graph stores, and no others.

There is a store for each way in which absent pairs can count. All are reducible.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, ldexp

from covey._linkage.stores.links cimport Link
from covey._linkage.updates cimport AVERAGE, Step, blended
from covey._utils.thread_pool cimport ThreadPool

cdef enum:
    GRAIN = 4096


cdef stamp_with_weights(GraphStore store, graph):
    """The product of the two ends' sizes."""
    cdef const Py_ssize_t[::1] starts = graph.starts, columns = graph.columns
    cdef Py_ssize_t row, at
    for row in range(store.n):
        for at in range(starts[row], starts[row + 1]):
            store.edges[at + 1].stamp = store.sizes[row] * store.sizes[columns[at]]


cdef class AbsentSkipped(GraphStore):
    """Absent pairs do not count. Under average linkage a stamp is the stored pairs' weight."""

    def __init__(self, int update, sizes, ThreadPool pool, graph):
        GraphStore.__init__(self, update, sizes, pool, graph)
        self.values_are_costs, self.grain = True, GRAIN
        if update == AVERAGE:
            stamp_with_weights(self, graph)

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        if self.update != AVERAGE:
            GraphStore.join(self, kept, folded, other)
            return
        kept.value = blended(AVERAGE, kept.value, kept.stamp, folded.value, folded.stamp)
        kept.stamp += folded.stamp


cdef class AbsentForbidden(GraphStore):
    """Two clusters can merge only if all their pairs are stored, so a union keeps only the
    neighbors of both its parts. A stamp counts merges."""

    def __init__(self, int update, sizes, ThreadPool pool, graph):
        GraphStore.__init__(self, update, sizes, pool, graph, DBL_MAX)
        self.values_are_costs, self.grain = True, GRAIN

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        return self.edges[link.edge].value if is_current(self, node, link) else INFINITY

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        self.drop_queue(larger)
        return 0

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        GraphStore.join(self, kept, folded, other)
        kept.stamp = self.n_merges

    cdef bint carry(self, Edge* edge, const Node* other) noexcept nogil:
        return False


cdef class AbsentFilled(GraphStore):
    """Means in which absent pairs have a finite value, which no stored pair exceeds.

    A merge moves the cost of each edge that only the larger cluster has towards that value, and
    writes none of them. A node's growth is its size, or under weighted linkage the number of its
    merges; a stamp is that of an edge's ends together, when its value was its cost.
    """

    cdef double absent
    cdef double of_larger, of_smaller, of_union  # growths, during a merge

    def __init__(self, int update, sizes, ThreadPool pool, graph, double absent):
        GraphStore.__init__(self, update, sizes, pool, graph)
        self.absent, self.grain = absent, GRAIN
        if update == AVERAGE:
            stamp_with_weights(self, graph)
            for row in range(self.n):
                self.nodes[row].growth = self.sizes[row]

    cdef inline double together(self, double growth, const Node* other) noexcept nogil:
        return growth * other.growth if self.update == AVERAGE else growth + other.growth

    cdef double aged(self, double cost, double then, double now) noexcept nogil:
        cdef double share  # that of the absent pairs that have come since
        if cost >= self.absent:
            return cost
        if self.update == AVERAGE:
            share = (now - then) / now
        else:
            share = 1 - ldexp(1, <int>(then - now))
        return min(cost + (self.absent - cost) * share, self.absent)

    cdef inline double cost_at(
        self, const Edge* edge, double growth, const Node* other
    ) noexcept nogil:
        return AbsentFilled.aged(self, edge.value, edge.stamp, self.together(growth, other))

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        return self.cost_at(&self.edges[link.edge], node.growth, &self.nodes[link.other])

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        self.of_larger, self.of_smaller = larger.growth, smaller.growth
        larger.growth += smaller.growth if self.update == AVERAGE else 1
        self.of_union = larger.growth
        return 0

    cdef inline Edge united(
        self, double to_larger, const Edge* of_smaller, const Node* other
    ) noexcept nogil:
        cdef double to_smaller = self.cost_at(of_smaller, self.of_smaller, other)
        cdef double cost = blended(
            self.update, to_larger, self.larger_size, to_smaller, self.smaller_size
        )
        return Edge(cost, self.together(self.of_union, other))

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        kept[0] = self.united(self.cost_at(kept, self.of_larger, other), folded, other)

    cdef bint carry(self, Edge* edge, const Node* other) noexcept nogil:
        edge[0] = self.united(self.absent, edge, other)
        return True
