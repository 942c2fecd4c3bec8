"""The greatest distance between each two groups of points, which is that of complete linkage.

A code with its error bounds a distance from both sides (codes.pyx). A pair cannot be its groups'
farthest if its upper bound is under another's lower bound. The bytes leave a few pairs of each two
groups, the 16 bits about one, and float64 measures those. Where the bounds leave many, a float64
tile measures all. So every value is that of group_pairs.pyx to the last bit.

Built for each instruction set.
"""

from covey._core.arrays import group_rows

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int8_t, int32_t, uint64_t
from libc.stdlib cimport free

from covey._core.scratch cimport allocate, first_whole_line
from covey._core.simd cimport LANES, prefetch_bytes, v_lanes, v_less, v_load, v_splat, vec
from covey._metrics.terms cimport Formula, read_formula
from covey._neighbors.screen.codes cimport Coarse, Codes, coded_distance
from covey._neighbors.screen.sweep cimport cost_above
from covey._neighbors.screen.tile cimport MOST_COLUMNS, row_bytes
from covey._pairs.pairs cimport BLOCK_ROWS, Pairs, value_by_block

cdef enum:
    HEIGHT = 384  # points
    WIDTH = MOST_COLUMNS
    # So many pairs of a float64 tile take as long as one fine bound, or as one pair measured alone.
    PAIRS_A_BOUND = 2
    PAIRS_A_VALUE = 10
    MOST_SUSPECTS = HEIGHT * WIDTH // PAIRS_A_BOUND
    LEAST_CHUNKS = 16


cdef struct Run:  # the points of one group among the rows or the columns of a patch
    int first
    int stop
    Py_ssize_t number  # the group's, in the block
    double error  # the largest of their coarse codes'


cdef struct Cell:  # of the block
    int row
    int column


cdef struct Patch:  # the pairs that are screened together
    double column_scale[WIDTH]
    double column_lead[WIDTH]
    double column_square[WIDTH]
    double column_error[WIDTH]
    int32_t products[HEIGHT * WIDTH]
    Py_ssize_t height
    Py_ssize_t rows[HEIGHT]
    Py_ssize_t n_row_runs
    Run row_runs[HEIGHT]
    int8_t* row_codes
    Py_ssize_t first_column  # at a panel
    Py_ssize_t n_column_runs
    Run column_runs[WIDTH]
    uint64_t column_bits[WIDTH]  # by run
    # The pairs that may be the farthest of their cell, with the finest upper bound so far.
    Py_ssize_t n_suspects
    Py_ssize_t suspect_rows[MOST_SUSPECTS + 1]
    Py_ssize_t suspect_columns[MOST_SUSPECTS + 1]
    Cell suspect_cells[MOST_SUSPECTS + 1]
    double suspect_values[MOST_SUSPECTS + 1]
    # By cell: the greatest value so far, and a bound under its points' greatest distance.
    double** greatest
    double* least[BLOCK_ROWS]


cdef class FarthestPairs(Pairs):
    """The codes are `two_sided`, of points sorted by group. Values above the ceiling are inf."""

    cdef Codes codes
    cdef Pairs pairs
    cdef const Py_ssize_t[::1] labels, starts
    cdef double ceiling, radius

    def __init__(self, Codes codes, Pairs pairs, formula, grouping, double ceiling):
        cdef Formula own = read_formula(formula, 0, NULL)
        cdef Py_ssize_t n_groups = grouping.n_groups
        self.codes, self.pairs, self.labels = codes, pairs, grouping.labels
        self.starts = group_rows(grouping.labels, n_groups)[1]
        self.ceiling, self.radius = ceiling, sqrt(cost_above(&own, ceiling))
        self.describe(n_groups, n_groups, pairs.magnitude, PAIRS_A_VALUE * pairs.cost)

    cdef Py_ssize_t rows_in_chunk(self) noexcept nogil:
        return max(1, min(self.row_step, self.n_rows // LEAST_CHUNKS))

    cdef double value(self, Py_ssize_t row, Py_ssize_t column) except? -1 nogil:
        return value_by_block(self, row, column)

    cdef int block(
        self, const Py_ssize_t* rows, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        double** out,
    ) except -1 nogil:
        cdef Py_ssize_t r, j, point, width = stop - start
        cdef Py_ssize_t code_bytes = HEIGHT * row_bytes(self.codes.width)
        cdef void* memory = allocate(64 + sizeof(Patch) + code_bytes + 8 * count * width, 1)
        cdef Patch* patch = <Patch*>first_whole_line(memory)
        patch.row_codes, patch.greatest = <int8_t*>(patch + 1), out
        patch.height = patch.n_row_runs = 0
        for r in range(count):
            patch.least[r] = <double*>(patch.row_codes + code_bytes) + r * width
            for j in range(width):
                out[r][j] = patch.least[r][j] = 0
        try:
            for r in range(count):
                for point in range(self.starts[rows[r]], self.starts[rows[r] + 1]):
                    if patch.height == HEIGHT:
                        pass_over_columns(self, patch, start, stop)
                    add_row(self.codes, patch, point, r)
            pass_over_columns(self, patch, start, stop)
        finally:
            free(memory)
        for r in range(count):
            for j in range(width):
                out[r][j] = INFINITY if out[r][j] > self.ceiling else out[r][j]
        return 0


cdef inline Py_ssize_t extended(
    Run* runs, Py_ssize_t count, int at, Py_ssize_t number, double error
) noexcept nogil:
    """Add a point to the last run or to a new one, and return how many runs there then are."""
    if not count or runs[count - 1].number != number:
        runs[count] = Run(at, at, number, 0)
        count += 1
    runs[count - 1].stop, runs[count - 1].error = at + 1, max(runs[count - 1].error, error)
    return count


cdef void add_row(Codes codes, Patch* patch, Py_ssize_t point, Py_ssize_t number) noexcept nogil:
    cdef Py_ssize_t at = patch.height
    patch.rows[at], patch.height = point, at + 1
    patch.n_row_runs = extended(
        patch.row_runs, patch.n_row_runs, at, number, codes.coarse[point].error
    )
    codes.unpack(point, patch.row_codes + at * row_bytes(codes.width))


cdef int pass_over_columns(
    FarthestPairs self, Patch* patch, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """This uses up the patch's rows."""
    cdef Py_ssize_t first = self.starts[start], end
    while first < self.starts[stop]:
        patch.first_column = first - first % WIDTH
        end = min(patch.first_column + WIDTH, self.starts[stop])
        set_columns(self, patch, first, end, start)
        self.codes.multiply(patch.row_codes, patch.height, patch.first_column, patch.products)
        if find_suspects(self, patch, patch.height * (end - first) // PAIRS_A_BOUND):
            clear_suspects(self, patch)
        if 0 <= PAIRS_A_VALUE * patch.n_suspects <= patch.height * (end - first) + WIDTH:
            measure_suspects(self.pairs, patch)
        else:
            measure_all(self, patch, first, end, start)
        self.codes.team.poll()
        first = end
    patch.height = patch.n_row_runs = 0
    return 0


cdef void set_columns(
    FarthestPairs self, Patch* patch, Py_ssize_t first, Py_ssize_t end, Py_ssize_t first_group
) noexcept nogil:
    cdef Py_ssize_t c, point, count = 0
    cdef Coarse code
    for c in range(WIDTH):
        point, patch.column_bits[c] = patch.first_column + c, 0
        code = self.codes.coarse[min(point, end - 1)]
        patch.column_scale[c], patch.column_lead[c] = code.scale, code.lead
        patch.column_square[c], patch.column_error[c] = code.square, code.error
        if first <= point < end:
            count = extended(
                patch.column_runs, count, c, self.labels[point] - first_group, code.error
            )
            patch.column_bits[count - 1] |= <uint64_t>1 << c
    patch.n_column_runs = count


cdef inline double coded_square(
    const Patch* patch, Py_ssize_t r, const Coarse* row, Py_ssize_t c, bint is_folded
) noexcept nogil:
    cdef double product = (
        row.scale * patch.column_scale[c] * patch.products[r * WIDTH + c]
        + row.lead * patch.column_lead[c]
    )
    return (row.square + patch.column_square[c]) - 2 * (fabs(product) if is_folded else product)


cdef inline uint64_t find_tops(
    FarthestPairs self, const Patch* patch, const Run* run, double* tops
) noexcept nogil:
    """Each column's greatest square from the run's rows. Returns those that are surely too far."""
    cdef Py_ssize_t r, c, part
    cdef bint is_folded = self.codes.is_folded
    cdef uint64_t beyond = 0
    cdef Coarse row
    cdef vec far
    row = self.codes.coarse[patch.rows[run.first]]
    for c in range(WIDTH):
        tops[c] = coded_square(patch, run.first, &row, c, is_folded)
    for r in range(run.first + 1, run.stop):
        row = self.codes.coarse[patch.rows[r]]
        for c in range(WIDTH):
            tops[c] = max(tops[c], coded_square(patch, r, &row, c, is_folded))
    for part in range(WIDTH // LANES):
        c = part * LANES
        far = v_load(patch.column_error + c) + v_splat(self.radius + run.error)
        beyond |= <uint64_t>v_lanes(v_less(far * far, v_load(tops + c))) << c
    return beyond


cdef bint find_suspects(FarthestPairs self, Patch* patch, Py_ssize_t most) noexcept nogil:
    """By the bytes. If there would be too many, their number is left as -1."""
    cdef double tops[WIDTH]
    cdef int open_runs[WIDTH + 1]
    cdef Py_ssize_t i, j, n_open
    cdef const Run* rows
    cdef double* greatest
    cdef uint64_t beyond
    patch.n_suspects = 0
    for i in range(patch.n_row_runs):
        rows, n_open = patch.row_runs + i, 0
        beyond = find_tops(self, patch, rows, tops)
        greatest = patch.greatest[rows.number] + patch.column_runs[0].number
        for j in range(patch.n_column_runs):
            greatest[j] = INFINITY if beyond & patch.column_bits[j] else greatest[j]
        for j in range(patch.n_column_runs):
            open_runs[n_open] = j
            n_open += greatest[j] < INFINITY
        for j in range(n_open):
            if not list_suspects(self, patch, rows, patch.column_runs + open_runs[j], tops, most):
                patch.n_suspects = -1
                return False
    return True


cdef inline bint list_suspects(
    FarthestPairs self, Patch* patch, const Run* rows, const Run* columns, const double* tops,
    Py_ssize_t most,
) noexcept nogil:
    cdef Py_ssize_t r, c, first, at = patch.n_suspects
    cdef bint is_folded = self.codes.is_folded
    cdef double* least = patch.least[rows.number] + columns.number
    cdef double top = 0, error = rows.error + columns.error
    for c in range(columns.first, columns.stop):
        top = max(top, tops[c])
    least[0] = max(least[0], sqrt(top) - error)
    cdef double bar = (least[0] - error) ** 2 if least[0] > error else -INFINITY
    for c in range(columns.first, columns.stop):
        if tops[c] >= bar:
            first = at
            for r in range(rows.first, rows.stop):
                patch.suspect_rows[at] = patch.rows[r]
                at += coded_square(patch, r, self.codes.coarse + patch.rows[r], c, is_folded) >= bar
                if at > most:
                    return False
            prefetch_bytes(&self.codes.fine[patch.first_column + c, 0], 2 * self.codes.length)
            for r in range(first, at):
                patch.suspect_columns[r] = patch.first_column + c
                patch.suspect_cells[r] = Cell(rows.number, columns.number)
    patch.n_suspects = at
    return True


cdef void clear_suspects(FarthestPairs self, Patch* patch) noexcept nogil:
    """By the 16 bits."""
    cdef Py_ssize_t at, row, column, kept = 0
    cdef double coded, error
    cdef double* least
    cdef Cell cell
    for at in range(patch.n_suspects):
        row, column = patch.suspect_rows[at], patch.suspect_columns[at]
        coded = coded_distance(self.codes, row, self.codes, column)
        error = self.codes.about[row].error + self.codes.about[column].error
        least = patch.least[patch.suspect_cells[at].row] + patch.suspect_cells[at].column
        least[0], patch.suspect_values[at] = max(least[0], coded - error), coded + error
    for at in range(patch.n_suspects):
        cell = patch.suspect_cells[at]
        least = patch.least[cell.row] + cell.column
        if least[0] > self.radius:
            patch.greatest[cell.row][cell.column] = INFINITY
        patch.suspect_rows[kept], patch.suspect_cells[kept] = patch.suspect_rows[at], cell
        patch.suspect_columns[kept] = patch.suspect_columns[at]
        kept += least[0] <= min(patch.suspect_values[at], self.radius)
    patch.n_suspects = kept


cdef int measure_suspects(Pairs pairs, Patch* patch) except -1 nogil:
    cdef Py_ssize_t at
    cdef double* greatest
    pairs.values(patch.suspect_rows, patch.suspect_columns, patch.n_suspects, patch.suspect_values)
    for at in range(patch.n_suspects):
        greatest = patch.greatest[patch.suspect_cells[at].row] + patch.suspect_cells[at].column
        greatest[0] = max(greatest[0], patch.suspect_values[at])
    return 0


cdef int measure_all(
    FarthestPairs self, Patch* patch, Py_ssize_t first, Py_ssize_t end, Py_ssize_t first_group
) except -1 nogil:
    cdef double* parts[BLOCK_ROWS]
    cdef Py_ssize_t i, r, point
    cdef double* greatest
    for r in range(BLOCK_ROWS):
        parts[r] = patch.suspect_values + r * WIDTH
    for i in range(patch.n_row_runs):
        for r in range(patch.row_runs[i].first, patch.row_runs[i].stop):
            if r % BLOCK_ROWS == 0:
                self.pairs.block(
                    patch.rows + r, min(BLOCK_ROWS, patch.height - r), first, end, parts
                )
            for point in range(first, end):
                greatest = patch.greatest[patch.row_runs[i].number]
                greatest += self.labels[point] - first_group
                greatest[0] = max(greatest[0], parts[r % BLOCK_ROWS][point - first])
    return 0
