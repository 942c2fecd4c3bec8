"""The sum, over all pairs of leaves, of the product of the heights at which two trees join them.

Both trees are split into heavy paths, which always go on to the larger child, so that a leaf is
below at most log n of them (Sleator and Tarjan, 1983). Up each path of the first tree, the leaves
that a merge adds ask for their summed heights, in the second tree, to those that came before. Each
path of the second answers from a Fenwick tree over its merges. That takes linear memory, and at
worst n log^3 n time.
"""

import numpy as np

from covey._utils.arrays import index_zeros

from covey._utils.simd cimport chunks_of
from covey._utils.thread_pool cimport Job, ThreadPool

cdef enum:
    PATHS = 4096  # in a chunk


cdef struct Path:
    Py_ssize_t start  # of its merges among the cells, from the top down
    Py_ssize_t length
    Py_ssize_t size  # the leaves below its top
    Py_ssize_t host  # the path that it hangs from
    Py_ssize_t place  # of that merge on the host, from 0
    double height  # of that merge
    double count  # the chosen leaves below its top


cdef struct Cell:  # over a Fenwick range of merges, the chosen leaves that turn off the path there
    double count
    double heights


cdef class Paths:
    """Leaves are numbered with the larger child first, and path i ends at leaf i. So the leaves
    below a merge are a run of numbers that starts at its path's. None is chosen at first."""

    cdef tuple arrays  # which own the memory below
    cdef Path* paths
    cdef Cell* cells
    cdef Py_ssize_t[::1] numbers  # by node, its path

    def __init__(self, shape, const double[::1] heights):
        cdef const Py_ssize_t[:, ::1] children = shape.children
        cdef const Py_ssize_t[::1] counts = shape.counts
        cdef Py_ssize_t merge, heavy, light, path, n = shape.n
        self.arrays = np.zeros(n * sizeof(Path) // 8), np.zeros(n * sizeof(Cell) // 8)
        cdef double[::1] paths = self.arrays[0], cells = self.arrays[1]
        self.paths, self.cells = <Path*>&paths[0], <Cell*>&cells[0]
        self.numbers, self.paths[0].size = index_zeros(2 * n - 1), n
        for merge in reversed(range(n - 1)):
            heavy, light = children[merge, 0], children[merge, 1]
            if counts[heavy] < counts[light]:
                heavy, light = light, heavy
            path = self.numbers[heavy] = self.numbers[n + merge]
            self.numbers[light] = path + counts[heavy]
            self.paths[path + counts[heavy]] = Path(
                0, 0, counts[light], path, self.paths[path].length, heights[merge], 0
            )
            self.paths[path].length += 1
        for path in range(1, n):
            self.paths[path].start = self.paths[path - 1].start + self.paths[path - 1].length

    cdef void choose(self, Py_ssize_t leaf) noexcept nogil:
        cdef Path* path = self.paths + leaf
        cdef Py_ssize_t place
        cdef double height
        path.count += 1
        while path != self.paths:
            path, place, height = self.paths + path.host, path.place, path.height
            path.count += 1
            while place < path.length:
                self.cells[path.start + place].count += 1
                self.cells[path.start + place].heights += height
                place |= place + 1

    cdef void forget(self, Py_ssize_t leaf) noexcept nogil:
        """To be done for every chosen leaf. Zeroing, unlike subtracting, leaves no rounding."""
        cdef Path* path = self.paths + leaf
        cdef Py_ssize_t place
        path.count = 0
        while path != self.paths:
            path, place = self.paths + path.host, path.place
            if not self.cells[path.start + place].count:
                return
            path.count = 0
            while place < path.length:
                self.cells[path.start + place] = Cell(0, 0)
                place |= place + 1

    cdef Cell above(self, const Path* path, Py_ssize_t place) noexcept nogil:
        cdef Cell total = Cell(0, 0)
        while place:
            total.count += self.cells[path.start + place - 1].count
            total.heights += self.cells[path.start + place - 1].heights
            place &= place - 1
        return total

    cdef double heights_to_chosen(self, Py_ssize_t leaf) noexcept nogil:
        cdef const Path* path = self.paths + leaf
        cdef const Path* host
        cdef Cell turned
        cdef double total = self.above(path, path.length).heights
        while path != self.paths:
            host = self.paths + path.host
            turned = self.above(host, path.place)
            total += turned.heights + path.height * (host.count - turned.count - path.count)
            path = host
        return total


cdef class Products(Job):
    """A chunk is some of our paths. Each worker chooses leaves in its own copy of their tree."""

    cdef ThreadPool pool
    cdef Paths ours
    cdef list theirs
    cdef const Py_ssize_t[::1] twin  # by our number of a leaf, theirs
    cdef double[::1] totals

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef void* theirs
        cdef Py_ssize_t path
        with gil:
            theirs = <void*>self.theirs[worker]
        for path in range(chunk * PATHS, min((chunk + 1) * PATHS, self.twin.shape[0])):
            self.totals[chunk] += self.up_path(path, <Paths>theirs)
        return 0

    cdef double up_path(self, Py_ssize_t path, Paths theirs) except? -1 nogil:
        cdef Py_ssize_t leaf, chosen = path, joining = path + 1
        cdef const Path* paths = self.ours.paths
        cdef double part, total = 0
        while joining < path + paths[path].size:  # the path that starts there joins next
            for leaf in range(chosen, joining):
                theirs.choose(self.twin[leaf])
            chosen, joining, part = joining, joining + paths[joining].size, 0
            for leaf in range(chosen, joining):
                part += theirs.heights_to_chosen(self.twin[leaf])
                if not leaf % PATHS:
                    self.pool.poll()
            total += part * paths[chosen].height
        for leaf in range(path, chosen):
            theirs.forget(self.twin[leaf])
        return total


def summed_products(first, first_heights, second, second_heights, order, ThreadPool pool):
    """Leaf i of the first shape is leaf order[i] of the second. Heights may be negative."""
    cdef Products job = Products()
    cdef Py_ssize_t n = first.n, n_chunks = chunks_of(n, PATHS)
    job.pool, job.ours = pool, Paths(first, first_heights)
    job.theirs = [Paths(second, second_heights) for _ in range(pool.size)]
    twin, totals = index_zeros(n), np.zeros(n_chunks)
    twin[np.asarray(job.ours.numbers[:n])] = np.asarray((<Paths>job.theirs[0]).numbers)[order]
    job.twin, job.totals = twin, totals
    pool.run_stage("leaves", job, n_chunks)
    return float(totals.sum())
