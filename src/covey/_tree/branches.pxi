"""The bottom-up pass of the dynamic hybrid cut (Langfelder, Zhang and Horvath, 2008).

A basic branch is a candidate cluster: a list of points that only grows at its end. Its core is the
start of that list, so the core's scatter is kept as a running sum, and only those few distances
are ever measured. A composite branch already holds two clusters or more; points that join it later
are strays, for the PAM stage. A branch is named by the merge that created it.
"""

import numpy as np

from covey._utils.arrays import index_full, index_zeros

from libc.math cimport sqrt

from covey._distance.pairwise cimport PairwiseDistances
from covey._utils.thread_pool cimport ThreadPool

cdef enum Failure:
    NO_FAILURE
    MILD
    SEVERE


cdef class Branches:
    cdef PairwiseDistances pairs
    cdef double min_size, scatter_limit, gap_limit, split_floor
    # By branch; `first` is -1 for a composite.
    cdef Py_ssize_t[::1] first, last, size, core_size
    cdef double[::1] core_sum, attachment
    cdef unsigned char[::1] is_candidate
    # By point.
    cdef Py_ssize_t[::1] following, host, small_branch, core

    def __init__(self, PairwiseDistances pairs, double min_size, limits):
        n = pairs.n_rows
        self.pairs, self.min_size = pairs, min_size
        self.scatter_limit, self.gap_limit = limits.scatter, limits.gap
        self.split_floor = limits.split_floor
        self.first, self.last, self.size = index_full(n, fill=-1), index_zeros(n), index_zeros(n)
        self.core_size, self.core_sum, self.core = index_zeros(n), np.zeros(n), index_zeros(n)
        self.attachment, self.is_candidate = np.full(n, limits.cut_height), np.zeros(n, np.uint8)
        self.following, self.host = index_zeros(n), index_full(n, fill=-1)
        self.small_branch = index_full(n, fill=-1)

    cdef double scatter(self, Py_ssize_t branch) except? -1 nogil:
        cdef double base = self.min_size / 2 + 1, size = self.size[branch]
        cdef Py_ssize_t wanted = <Py_ssize_t>(base + sqrt(size - base) if size > base else size)
        cdef Py_ssize_t at, earlier, point = self.first[branch]
        if wanted > self.core_size[branch]:
            for at in range(wanted):
                self.core[at], point = point, self.following[point]
        for at in range(self.core_size[branch], wanted):
            for earlier in range(at):
                self.core_sum[branch] += self.pairs.value(self.core[earlier], self.core[at])
        self.core_size[branch] = wanted
        return self.core_sum[branch] / max(wanted * (wanted - 1) // 2, 1)

    cdef int failure(self, Py_ssize_t branch, double height) except -1 nogil:
        if self.first[branch] < 0:
            return NO_FAILURE
        cdef double scatter = self.scatter(branch)
        if scatter > self.scatter_limit or height - scatter < self.gap_limit:
            return SEVERE
        if self.size[branch] < self.min_size or height < self.split_floor:
            return MILD
        return NO_FAILURE

    cdef void absorb(
        self, Py_ssize_t branch, Py_ssize_t first, Py_ssize_t last, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t _point
        self.size[branch] += count
        if self.first[branch] >= 0:
            self.following[self.last[branch]], self.last[branch] = first, last
            return
        for _point in range(count):
            self.host[first], first = branch, self.following[first]

    cdef Py_ssize_t join(
        self, Py_ssize_t merge, Py_ssize_t smaller, Py_ssize_t larger, double height
    ) except -1 nogil:
        """Returns the branch that stands for the union."""
        cdef Py_ssize_t _member, point, loser = smaller, winner = larger
        cdef int failure = self.failure(smaller, height)
        if failure == NO_FAILURE:
            loser, winner, failure = larger, smaller, self.failure(larger, height)
        if failure == NO_FAILURE:
            self.attachment[smaller] = self.attachment[larger] = height
            self.size[merge] = self.size[smaller] + self.size[larger]
            return merge
        self.is_candidate[loser], point = False, self.first[loser]
        if failure == MILD:
            for _member in range(self.size[loser]):
                self.small_branch[point] = max(self.small_branch[point], loser)
                point = self.following[point]
        self.absorb(winner, self.first[loser], self.last[loser], self.size[loser])
        return winner

    def grow(self, const Py_ssize_t[:, ::1] children, const double[::1] heights, ThreadPool pool):
        """Take the merges in order, each with a leaf or the earlier subtree as its first child."""
        cdef Py_ssize_t n = self.pairs.n_rows, merge, a, b
        cdef Py_ssize_t[::1] branch_of = index_zeros(n)
        with nogil:
            for merge in range(heights.shape[0]):
                a, b = children[merge, 0], children[merge, 1]
                if b < n:
                    branch_of[merge], self.is_candidate[merge] = merge, True
                    self.first[merge], self.last[merge], self.size[merge] = a, a, 1
                    self.absorb(merge, b, b, 1)
                elif a < n:
                    branch_of[merge] = branch_of[b - n]
                    self.absorb(branch_of[merge], a, a, 1)
                else:
                    a, b = branch_of[a - n], branch_of[b - n]
                    if self.size[b] < self.size[a]:
                        a, b = b, a
                    branch_of[merge] = self.join(merge, a, b, heights[merge])
                pool.poll()

    def clusters(self):
        """By point: its cluster, its host and its mildly failed branch, each -1 if none."""
        cdef Py_ssize_t branch, _member, point, count = 0
        cdef double scatter
        result = index_full(self.pairs.n_rows, fill=-1)
        cdef Py_ssize_t[::1] labels = result
        for branch in range(labels.shape[0]):
            if not self.is_candidate[branch] or self.size[branch] < self.min_size:
                continue
            scatter, point = self.scatter(branch), self.first[branch]
            if scatter < self.scatter_limit and self.attachment[branch] - scatter > self.gap_limit:
                for _member in range(self.size[branch]):
                    labels[point], point = count, self.following[point]
                count += 1
        return result, np.asarray(self.host), np.asarray(self.small_branch)
