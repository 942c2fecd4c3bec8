"""Centres of sparse rows, which an inverted index searches. centres.pyx gives their costs.

A union has the columns of both its parts, so all the centres never have more entries than the
points. A column that only one cluster has adds the same to its distance from every other, as a
spread does, and so becomes a part of that.
"""

import numpy as np

from covey._core.arrays import index_zeros
from covey._metrics.table import SQUARES
from covey._neighbors.inverted.rarest_first import SparseSearch as search_of

from libc.math cimport INFINITY, nextafter
from libc.stdlib cimport free
from libc.string cimport memset

from covey._core.scratch cimport allocate
from covey._core.team cimport Team
from covey._hierarchy.stores.clusters cimport Clusters
from covey._hierarchy.updates cimport WARD, Step, has_spread, joined_spread, lighter_share
from covey._metrics.sparse_table cimport Row, Walk, walk_on
from covey._neighbors.inverted.rarest_first cimport SparseSearch

cdef enum:
    BATCH = 16


cdef class SparseCentres(Clusters):
    """Nothing above `limit` is looked for."""

    cdef SparseSearch finder
    cdef Row* rows
    cdef void** memory  # by slot, for a union's entries
    cdef Py_ssize_t[::1] holders  # by column, how many clusters have it
    cdef Py_ssize_t[::1] found
    cdef double[::1] found_costs
    cdef double bound

    def __init__(self, int update, sizes, Team team, coordinates, double limit=INFINITY):
        Clusters.__init__(self, update, sizes, team)
        entries, lightness = coordinates.points.entries, 0.5 / sizes if update == WARD else None
        self.finder = search_of(coordinates._replace(formula=SQUARES), team, lightness)
        self.rows, self.memory = self.finder.points.rows, <void**>allocate(self.n, sizeof(void*))
        memset(self.memory, 0, self.n * sizeof(void*))
        self.holders = np.bincount(entries.columns, minlength=entries.n_columns)
        self.found, self.found_costs = index_zeros(2 * self.n), np.empty(2 * self.n)
        self.bound, self.batch = nextafter(limit, INFINITY), BATCH

    def __dealloc__(self):
        if self.memory:
            for slot in range(self.n):
                free(self.memory[slot])
        free(self.memory)

    cdef int search(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t at, k = 1 if self.margin is None else 2
        self.finder.cheapest(slots, count, k, self.bound, &self.found[0], &self.found_costs[0])
        for at in range(count):
            self.answer_from(slots[at], &self.found[k * at], &self.found_costs[k * at])
        return 0

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        return self.finder.cost(a, b)

    cdef Row united(self, Row heavy, Row light, double share, void* memory) noexcept nogil:
        cdef double* values = <double*>memory
        cdef Py_ssize_t* columns = <Py_ssize_t*>(values + heavy.length + light.length)
        cdef Walk walk = Walk(0, 0, 0, 0, 0)
        cdef Py_ssize_t n_walked = 0
        cdef double gap = light.level - heavy.level, mean, square = -gap * gap, kept = 0
        cdef Row joint = Row(columns, values, 0, 0, heavy.level + gap * share, 0)
        while walk_on(&walk, &heavy, &light):
            self.holders[walk.column] -= walk.i + walk.j - n_walked - 1
            gap, n_walked = walk.y - walk.x, walk.i + walk.j
            mean, square = walk.x + gap * share, square + gap * gap
            if self.holders[walk.column] == 1:
                joint.spread += mean * mean
            else:
                columns[joint.length], values[joint.length] = walk.column, mean
                joint.length, kept = joint.length + 1, kept + mean * mean
        if has_spread(self.update):  # The mass is a mean of the points', which keeps ties exact.
            joint.spread += joined_spread(share, square, heavy.spread, light.spread)
            joint.mass = heavy.mass + (light.mass - heavy.mass) * share
        else:
            joint.spread += (1 - share) * (1 - share) * heavy.spread + share * share * light.spread
            joint.mass = max(kept + joint.spread - joint.level * joint.level, 0.0)
        return joint

    cdef int merge(self, const Step* step) except -1 nogil:
        cdef Row heavy = self.rows[step.a], light = self.rows[step.b]
        if step.size_a < step.size_b:
            heavy, light = light, heavy
        cdef void* memory = allocate(heavy.length + light.length, sizeof(double) + sizeof(size_t))
        self.rows[step.a] = self.united(heavy, light, lighter_share(self.update, step), memory)
        free(self.memory[step.a])
        free(self.memory[step.b])
        self.memory[step.a], self.memory[step.b] = memory, NULL
        if self.update == WARD:
            self.finder.index.lightness_of[step.a] = 0.5 / (step.size_a + step.size_b)
        self.finder.index.remove(step.b)
        self.finder.index.loosen(step.a)
        return Clusters.merge(self, step)
