"""Pairs of sparse rows under any term: the dense tile, on the columns that either row has.

All the other columns stand as one more, of zeros, with their summed weight. A pair costs the two
rows' entries. Built for each instruction set.
"""

from libc.stdlib cimport free

from covey._distance.metrics.overlaps cimport Row, Walk, walk_on
from covey._distance.metrics.terms cimport (
    LANEWISE, Formula, Request, measure, pair_cost, read_formula, weight_of,
)
from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.buffers cimport floats_of
from covey._utils.scratch cimport allocate
from covey._utils.simd cimport LANES, v_splat, v_store


cdef class WalkedDistances(PairwiseDistances):
    cdef SparseTable rows, columns
    cdef object weights
    cdef Formula formula
    cdef double total_weight

    def __init__(self, formula, rows, columns, weights, double total_weight, double magnitude):
        self.columns, self.weights, self.total_weight = SparseTable(columns), weights, total_weight
        self.rows = self.columns if rows is columns else SparseTable(rows)
        cdef Py_ssize_t typical = 2 * self.columns.n_entries // self.columns.n + 1
        self.formula = read_formula(formula, typical, floats_of(weights))
        self.describe(
            self.rows.n, self.columns.n, magnitude, 4 * typical + LANES * pair_cost(&self.formula)
        )

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        cdef const Row* a = self.rows.rows + row
        cdef const Row* b = self.columns.rows + column
        cdef Py_ssize_t k = 0, room = a.length + b.length + 1
        cdef double* xs = <double*>allocate((2 * LANES + 1) * room, sizeof(double))
        cdef double* ys = xs + LANES * room
        cdef double* weights = ys + LANES * room
        cdef double result, rest = self.total_weight
        cdef double* out = &result
        cdef Walk walk = Walk(0, 0, 0, 0, 0)
        while walk_on(&walk, a, b):
            v_store(xs + k * LANES, v_splat(walk.x))
            v_store(ys + k * LANES, v_splat(walk.y))
            weights[k] = weight_of(&self.formula, walk.column)
            rest, k = rest - weights[k], k + 1
        v_store(xs + k * LANES, v_splat(0))
        v_store(ys + k * LANES, v_splat(0))
        weights[k] = max(rest, 0.0)
        cdef Formula formula = self.formula
        formula.dims, formula.weights = k + 1, weights
        cdef Request request = Request(&formula, <const double**>&xs, ys, 1, 0, 1, &out)
        measure(LANEWISE, &request)
        free(xs)
        return result
