from libc.stdint cimport int32_t

from covey._hierarchy.stores.clusters cimport Clusters
from covey._hierarchy.stores.links cimport Link, Links
from covey._hierarchy.updates cimport Step


cdef enum:
    HUB_DEGREE = 64  # a cluster with more links is a hub


cdef struct Edge:
    double value
    double stamp  # what a subclass needs to turn the value into a cost


cdef struct Queued:
    double floor  # under the link's cost, when the hub had this growth
    double growth
    Link link


cdef struct Queue:  # a binary heap
    Queued* entries
    Py_ssize_t size
    Py_ssize_t capacity
    Py_ssize_t credit  # the work that it may yet cause


cdef struct Node:
    Links links
    Queue* queue
    double growth  # what its merges have done to the costs of the edges that they left alone
    int32_t slot  # -1 once it is folded into another
    int32_t born  # the number of merges until it last changed
    int32_t scans  # since a queue would last have been of no use


cdef struct Nearest:
    double cost
    Py_ssize_t slot


cdef class Adjacent(Clusters):
    cdef Node* nodes
    cdef Py_ssize_t[::1] node_of  # by slot
    cdef double[:, ::1] edge_cells
    cdef Edge* edges
    cdef double ceiling
    cdef bint values_are_costs, keeps_queues
    cdef int32_t n_merges
    cdef Py_ssize_t n_queues
    cdef double host_size, guest_size  # during a merge

    cdef void foresee_costs(self, const Link* links, Py_ssize_t count) noexcept nogil
    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil
    cdef double floor_of(self, const Node* node, Link link) except? -1 nogil
    cdef double aged(self, double floor, double then, double now) noexcept nogil
    cdef int begin_merge(self, const Step* step, Node* host, Node* guest) except -1 nogil
    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil
    cdef bint carry(self, Edge* edge, const Node* other) noexcept nogil
    cdef bint waits(self, const Node* node, Link link) noexcept nogil
    cdef int start_queue(self, Node* node) except -1 nogil
    cdef void drop_queue(self, Node* node) noexcept nogil
    cdef int enqueue(self, Node* node, Link link) except -1 nogil
    cdef int requeue(self, Node* node, Link link) except -1 nogil


cdef inline Link reverse_of(Adjacent self, const Node* node, Link link) noexcept nogil:
    return Link(node - self.nodes, link.edge)


cdef inline bint is_current(Adjacent self, const Node* node, Link link) noexcept nogil:
    """For stamps that count merges: whether neither end has changed since."""
    return self.edges[link.edge].stamp >= max(node.born, self.nodes[link.other].born)
