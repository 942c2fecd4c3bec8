"""The splitting of the dynamic tree cut (Langfelder, Zhang and Horvath, 2008).

A leaf's level is the height at which it first merges. A stretch of leaves is cut where the levels
rise through a threshold after a long enough low run. The rules, odd ones included (a stretch's
first leaf is passed over twice), are those that give the labels of R's dynamicTreeCut.
"""

from covey._utils.arrays import index_zeros

from covey._utils.thread_pool cimport ThreadPool

cdef Py_ssize_t try_threshold(
    const double* levels, Py_ssize_t size, double threshold, Py_ssize_t min_size, Py_ssize_t* cuts
) noexcept nogil:
    """Write the start of each piece after the first, and return their number."""
    cdef Py_ssize_t at, count = 0, last_high = 0, kept = 0, start, stop
    cdef long double left, current
    for at in range(1, size - 1):
        if levels[at] > threshold:
            last_high = at
        elif levels[at] < threshold < levels[at + 1]:
            cuts[count] = at + 1
            count += last_high > 0 and at - last_high > min_size // 3

    if count >= 2:  # a small piece that lies lower than its left neighbor joins it
        start, left = 1, total(levels, 1, cuts[0])
        for at in range(count):
            stop = cuts[at + 1] if at + 1 < count else size
            current = total(levels, cuts[at], stop)
            if stop - cuts[at] < 2 * min_size and (
                <double>(current / (stop - cuts[at])) < <double>(left / (cuts[at] - start))
            ):
                left += current
            else:
                start, left, cuts[kept] = cuts[at], current, cuts[at]
                kept += 1
        count = kept
    return count - (count > 0 and size - cuts[count - 1] < min_size - 1)


cdef inline long double total(
    const double* levels, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef long double result = 0
    cdef Py_ssize_t at
    for at in range(start, stop):
        result += levels[at]
    return result


cdef Py_ssize_t split(
    const double* levels, Py_ssize_t size, Py_ssize_t min_size, Py_ssize_t* cuts
) noexcept nogil:
    cdef double mean = <double>(total(levels, 0, size) / size), low = levels[0], high = levels[0]
    cdef Py_ssize_t at, count
    for at in range(size):
        low, high = min(low, levels[at]), max(high, levels[at])
    count = try_threshold(levels, size, mean, min_size, cuts)
    if not count:
        count = try_threshold(levels, size, (mean + high) / 2, min_size, cuts)
    if not count:
        count = try_threshold(levels, size, (mean + low) / 2, min_size, cuts)
    return count


def split_segments(
    const double[::1] levels, unsigned char[::1] is_start, Py_ssize_t min_size, bint deep,
    ThreadPool pool,
):
    """Mark more starts in `is_start`, which has a last entry for the end. Pieces too small to be
    clusters are left alone, as their parts would be too.
    """
    cdef Py_ssize_t n = levels.shape[0], start = 0, stop, at, count
    cdef Py_ssize_t[::1] cuts = index_zeros(n)
    with nogil:
        while start < n:
            stop, count = start + 1, 0
            while not is_start[stop]:
                stop += 1
            if stop - start >= min_size:
                count = split(&levels[start], stop - start, min_size, &cuts[0])
                pool.poll()
            for at in range(count):
                is_start[start + cuts[at]] = True
            if not (deep and count):
                start = stop
