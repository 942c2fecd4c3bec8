"""Clusters that may merge only along the edges of a graph. Subclasses say what an edge costs.

Each cluster is a node with a hash table of links, and a merge folds the smaller table into
the larger: m log n steps in all for m edges. A search scans the table. A hub, which
is scanned again and again while it changes little, keeps a queue of lower bounds under its edges'
costs, and looks only at those that could be the least (compare Dhulipala et al., 2021).

A search passes over hubs that are newer than the cluster, as the heap loop leaves each pair to its
newer end; so these stores do not suit rounds. Of equal costs a scan takes the lower slot, and a
queue the first that it meets.
"""

import numpy as np

from covey._utils.arrays import index_range

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memset

from covey._linkage.merging cimport ClusterStore
from covey._linkage.stores.links cimport (
    Link, Links, add_link, cell_for, gather, home_of, make_room, remove_link, round_size,
)
from covey._linkage.updates cimport Step, blended
from covey._utils.nearest_list cimport is_nearer
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport chunks_of, prefetch
from covey._utils.thread_pool cimport ThreadPool

# An edge here and in its graph, with two links in tables that are half full and its share of the
# queues; a node, with its part of the merge loop.
BYTES_PER_EDGE, BYTES_PER_NODE = 96, 250

cdef enum:
    SCANS_BEFORE_QUEUE = 8
    # A merge that brings a link for every so many of the larger cluster's has paid for a scan.
    LOPSIDED = 4
    # One that brings far fewer foretells more of its kind, so it counts as several.
    SLIGHT = 32
    SCANS_PER_SLIGHT_MERGE = 4
    # A queue is dropped after so many visits a link, or once it has grown by a quarter or so.
    VISITS_PER_LINK = 2
    GATHERED = 256  # cells, whose links are fetched from memory together
    MAX_COUNT = 1 << 29  # nodes or edges

cdef enum:
    HUB_DEGREE = 64  # a cluster with more links is a hub


cdef struct Edge:
    double value
    double stamp  # what a subclass needs to turn the value into a cost


cdef struct Queued:
    double lower_bound  # under the link's cost, when the hub had this growth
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


cdef inline Link reverse_of(GraphStore self, const Node* node, Link link) noexcept nogil:
    return Link(node - self.nodes, link.edge)


cdef inline bint is_current(GraphStore self, const Node* node, Link link) noexcept nogil:
    """For stamps that count merges: whether neither end has changed since."""
    return self.edges[link.edge].stamp >= max(node.born, self.nodes[link.other].born)


cdef class GraphStore(ClusterStore):
    """`graph` has each pair once, and its distances are the edges' first values.

    An edge is dropped once a merge takes its cost above the ceiling.
    """

    cdef Node* nodes
    cdef Py_ssize_t[::1] node_of  # by slot
    cdef double[:, ::1] edge_cells
    cdef Edge* edges
    cdef double ceiling
    cdef bint values_are_costs, keeps_queues
    cdef int32_t n_merges
    cdef Py_ssize_t n_queues
    cdef double larger_size, smaller_size  # during a merge

    def __init__(self, int update, sizes, ThreadPool pool, graph, double ceiling=INFINITY):
        ClusterStore.__init__(self, update, sizes, pool)
        if max(self.n, len(graph.columns)) >= MAX_COUNT:
            raise ValueError(f"a graph must have fewer than {MAX_COUNT} rows, and as few pairs")
        self.ceiling, self.node_of, self.keeps_queues = ceiling, index_range(self.n), True
        self.grain = self.n  # one thread, as a search may write
        self.edge_cells = cells = np.zeros((len(graph.columns) + 1, 2))
        cells[1:, 0] = graph.distances
        self.edges = <Edge*>&self.edge_cells[0, 0]
        self.nodes = <Node*>allocate(self.n, sizeof(Node))
        memset(self.nodes, 0, self.n * sizeof(Node))
        link_all(self, graph.starts, graph.columns, graph.degrees)

    def __dealloc__(self):
        if self.nodes:
            for at in range(self.n):
                free(self.nodes[at].links.cells)
                free_queue(&self.nodes[at])
        free(self.nodes)

    # What subclasses define.

    cdef void foresee_costs(self, const Link* links, Py_ssize_t count) noexcept nogil:
        """Start to fetch what `cost_of` reads of the other ends."""
        cdef Py_ssize_t at
        if not self.values_are_costs:
            for at in range(count):
                prefetch(&self.nodes[links[at].other].growth)

    cdef double cost_of(self, const Node* node, Link link) except? -1 nogil:
        return self.edges[link.edge].value

    cdef double bound_of(self, const Node* node, Link link) except? -1 nogil:
        """As it ages, it holds until the link is queued again."""
        return self.cost_of(node, link)

    cdef double aged(self, double lower_bound, double then, double now) noexcept nogil:
        """What growth has made of a lower bound. It must keep the order of any two."""
        return lower_bound

    cdef int begin_merge(self, const Step* step, Node* larger, Node* smaller) except -1 nogil:
        return 0

    cdef void join(self, Edge* kept, const Edge* folded, const Node* other) noexcept nogil:
        """The two clusters' edges to another cluster become one."""
        kept.value = blended(
            self.update, kept.value, self.larger_size, folded.value, self.smaller_size
        )

    cdef bint carry(self, Edge* edge, const Node* other) noexcept nogil:
        """Whether the union takes over an edge that only the smaller cluster has."""
        return True

    cdef bint waits(self, const Node* node, Link link) noexcept nogil:
        """Whether a new queue can do without the link, until the subclass enqueues it."""
        return False

    # The queues.

    cdef int start_queue(self, Node* node) except -1 nogil:
        cdef Py_ssize_t at, part, count = node.links.count
        cdef Link link
        cdef Link links[GATHERED]
        cdef Queue* queue = <Queue*>allocate(1, sizeof(Queue))
        queue[0] = Queue(NULL, 0, round_size(count + count // 4), VISITS_PER_LINK * count)
        node.queue = queue
        queue.entries = <Queued*>allocate(queue.capacity, sizeof(Queued))
        self.n_queues += 1
        for part in range(chunks_of(node.links.capacity, GATHERED)):
            for link in links[:fetch(self, node, part, links)]:
                if not self.waits(node, link):
                    queue.entries[queue.size] = Queued(self.bound_of(node, link), node.growth, link)
                    queue.size += 1
        for at in reversed(range(queue.size // 2)):
            sift_down(self, node, at)
        return 0

    cdef void drop_queue(self, Node* node) noexcept nogil:
        self.n_queues -= node.queue != NULL
        free_queue(node)
        node.scans = 0

    cdef int enqueue(self, Node* node, Link link) except -1 nogil:
        """If the node has a queue. An older entry for the link may stay, as a lower bound."""
        cdef Queue* queue = node.queue
        if queue == NULL:
            return 0
        if queue.size == queue.capacity:
            self.drop_queue(node)
            return 0
        cdef Queued entry = Queued(self.bound_of(node, link), node.growth, link)
        cdef Py_ssize_t at = queue.size
        while at and entry.lower_bound < bound_now(self, node, (at - 1) >> 1):
            queue.entries[at], at = queue.entries[(at - 1) >> 1], (at - 1) >> 1
        queue.entries[at] = entry
        queue.size += 1
        return 0

    cdef int requeue(self, Node* node, Link link) except -1 nogil:
        """Tell both ends of an edge that is new to them, or may have become cheaper."""
        if self.n_queues:
            self.enqueue(node, link)
            self.enqueue(&self.nodes[link.other], reverse_of(self, node, link))
        return 0

    # What the merge loop calls.

    cdef int search_one(self, Py_ssize_t slot) except -1 nogil:
        cdef Node* node = &self.nodes[self.node_of[slot]]
        cdef Nearest nearest = Nearest(INFINITY, -1)
        if slot % 256 == 0:
            self.pool.poll()
        if node.queue == NULL and self.keeps_queues and node.links.count > HUB_DEGREE:
            node.scans += 1
            if node.scans > SCANS_BEFORE_QUEUE:
                self.start_queue(node)
        if node.queue == NULL:
            scan(self, node, &nearest)
        else:
            descend(self, node, 0, &nearest)
            if node.queue.credit < 0:
                self.drop_queue(node)
        self.neighbor[slot], self.cost[slot] = nearest.slot, nearest.cost
        return 0

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Node* larger = &self.nodes[self.node_of[step.a]]
        cdef Node* smaller = &self.nodes[self.node_of[step.b]]
        if larger.links.count < smaller.links.count:
            larger, smaller = smaller, larger
        self.larger_size, self.smaller_size = self.sizes[larger.slot], self.sizes[smaller.slot]
        if LOPSIDED * <Py_ssize_t>smaller.links.count > larger.links.count:
            self.drop_queue(larger)
        elif SLIGHT * <Py_ssize_t>smaller.links.count < larger.links.count and larger.queue == NULL:
            larger.scans += SCANS_PER_SLIGHT_MERGE
        self.drop_queue(smaller)
        prefetch(larger.links.cells)
        prefetch(smaller.links.cells)
        self.begin_merge(step, larger, smaller)
        self.n_merges += 1
        larger.slot, larger.born, smaller.slot = step.a, self.n_merges, -1
        self.node_of[step.a] = larger - self.nodes
        fold(self, larger, smaller)
        if self.ceiling < INFINITY and larger.queue == NULL:
            prune(self, larger)
        return ClusterStore.merge(self, step)


cdef int link_all(
    GraphStore self, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] columns,
    const Py_ssize_t[::1] degrees,
) except -1:
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(self.n):
            self.nodes[row].slot = row
            make_room(&self.nodes[row].links, degrees[row])
        for row in range(self.n):
            for at in range(starts[row], starts[row + 1]):
                foresee(&self.nodes[columns[at]], row)
            for at in range(starts[row], starts[row + 1]):
                add_link(&self.nodes[row].links, Link(columns[at], at + 1))
                add_link(&self.nodes[columns[at]].links, Link(row, at + 1))
            if row % 256 == 0:
                self.pool.poll()
    return 0


cdef inline void foresee(const Node* node, int32_t other) noexcept nogil:
    prefetch(node.links.cells + home_of(&node.links, other))


cdef inline void foresee_entry(const Queue* queue) noexcept nogil:
    if queue:
        prefetch(queue.entries + queue.size)
        prefetch(queue.entries + queue.size // 2)


cdef int fold(GraphStore self, Node* larger, Node* smaller) except -1 nogil:
    cdef int32_t to_larger = larger - self.nodes, to_smaller = smaller - self.nodes
    cdef Link links[GATHERED]
    cdef Py_ssize_t at, part, count
    remove_link(&larger.links, to_smaller)
    remove_link(&smaller.links, to_larger)
    make_room(&larger.links, smaller.links.count)
    for part in range(chunks_of(smaller.links.capacity, GATHERED)):
        count = gather(&smaller.links, part * GATHERED, GATHERED, links)
        for at in range(count):
            prefetch(&self.nodes[links[at].other])
            prefetch(&self.edges[links[at].edge])
            foresee(larger, links[at].other)
        for at in range(count):
            foresee(&self.nodes[links[at].other], to_smaller)
            foresee(&self.nodes[links[at].other], to_larger)
            prefetch(&self.edges[cell_for(&larger.links, links[at].other).edge])
            prefetch(self.nodes[links[at].other].queue)
        if self.n_queues:
            for at in range(count):
                foresee_entry(self.nodes[links[at].other].queue)
        for at in range(count):
            move_link(self, larger, to_smaller, links[at])
    free(smaller.links.cells)
    smaller.links = Links(NULL, 0, 0)
    return 0


cdef inline int move_link(
    GraphStore self, Node* larger, int32_t smaller, Link link
) except -1 nogil:
    cdef Node* other = &self.nodes[link.other]
    cdef Link* own = cell_for(&larger.links, link.other)
    cdef double before = self.edges[own.edge].value
    remove_link(&other.links, smaller)
    if own.edge:
        self.join(&self.edges[own.edge], &self.edges[link.edge], other)
        if self.values_are_costs and self.edges[own.edge].value >= before:  # so its bounds hold
            return 0
    elif self.carry(&self.edges[link.edge], other):
        own[0] = link
        larger.links.count += 1
        add_link(&other.links, reverse_of(self, larger, link))
    else:
        return 0
    return self.requeue(larger, own[0])


cdef int prune(GraphStore self, Node* node) except -1 nogil:
    cdef Py_ssize_t at = 0
    cdef Link link
    while at < node.links.capacity:
        link = node.links.cells[at]
        if link.edge and self.cost_of(node, link) > self.ceiling:
            self.edges[link.edge] = Edge(INFINITY, INFINITY)  # for the queue that may still hold it
            remove_link(&self.nodes[link.other].links, node - self.nodes)
            remove_link(&node.links, link.other)
        else:
            at += 1
    return 0


cdef inline void consider(
    const Node* node, const Node* other, double cost, Nearest* nearest
) noexcept nogil:
    if other.born <= node.born or other.links.count <= HUB_DEGREE:
        if is_nearer(cost, other.slot, nearest.cost, nearest.slot):
            nearest[0] = Nearest(cost, other.slot)


cdef inline Py_ssize_t fetch(
    GraphStore self, const Node* node, Py_ssize_t part, Link* links
) noexcept nogil:
    """List the links in a part of a table, and start to read what gives their costs."""
    cdef Py_ssize_t at, count = gather(&node.links, part * GATHERED, GATHERED, links)
    for at in range(count):
        prefetch(&self.edges[links[at].edge])
    self.foresee_costs(links, count)
    return count


cdef int scan(GraphStore self, Node* node, Nearest* nearest) except -1 nogil:
    cdef Link links[GATHERED]
    cdef Py_ssize_t at, part
    cdef double cost
    make_room(&node.links, 0)
    for part in range(chunks_of(node.links.capacity, GATHERED)):
        for at in range(fetch(self, node, part, links)):
            if self.values_are_costs:
                cost = self.edges[links[at].edge].value
            else:
                cost = self.cost_of(node, links[at])
            if cost <= nearest.cost:
                consider(node, &self.nodes[links[at].other], cost, nearest)
    return 0


cdef void free_queue(Node* node) noexcept nogil:
    if node.queue:
        free(node.queue.entries)
    free(node.queue)
    node.queue = NULL


cdef inline double bound_now(GraphStore self, const Node* node, Py_ssize_t at) noexcept nogil:
    cdef const Queued* entry = &node.queue.entries[at]
    if entry.growth == node.growth:
        return entry.lower_bound
    return self.aged(entry.lower_bound, entry.growth, node.growth)


cdef void sift_down(GraphStore self, Node* node, Py_ssize_t at) noexcept nogil:
    cdef Queued* entries = node.queue.entries
    cdef Queued entry = entries[at]
    cdef double lower_bound = bound_now(self, node, at)
    cdef Py_ssize_t child, size = node.queue.size
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += bound_now(self, node, child + 1) < bound_now(self, node, child)
        if lower_bound <= bound_now(self, node, child):
            break
        entries[at], at = entries[child], child
    entries[at] = entry


cdef int descend(GraphStore self, Node* node, Py_ssize_t at, Nearest* nearest) except -1 nogil:
    """Visit the entries from here down that could be nearer, and update their lower bounds."""
    cdef double lower_bound
    cdef Link link
    while at < node.queue.size and bound_now(self, node, at) < nearest.cost:
        link, lower_bound = node.queue.entries[at].link, INFINITY
        node.queue.credit -= 1
        if self.nodes[link.other].slot >= 0:
            consider(node, &self.nodes[link.other], self.cost_of(node, link), nearest)
            lower_bound = self.bound_of(node, link)
        if lower_bound <= bound_now(self, node, at):
            descend(self, node, 2 * at + 1, nearest)
            return descend(self, node, 2 * at + 2, nearest)
        node.queue.entries[at] = Queued(lower_bound, node.growth, link)
        sift_down(self, node, at)
    return 0


include "absent_pairs.pxi"
include "connected.pxi"
include "connected_centres.pxi"
include "outgoing_edges.pxi"
include "connected_members.pxi"
