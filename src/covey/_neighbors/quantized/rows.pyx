"""QuantizedRows: points as small integers, which give two proved lower bounds on a pair's cost.

With q the squared distance of two points as float64 computes it, their cost is

    (q + spread + spread') / (lightness + lightness'),

which is q itself by default. Below, u = 2^-53, and points have at most 2^16 features.

The fine bound. A point x, less the quantizer's origin, is stored as a scale times 16-bit integers,
f, with an error e >= |x - f|. By the triangle inequality,

    |x - x'| >= |f - f'| - e - e',    where |f - f'|^2 = |f|^2 + |f'|^2 - 2 f.f'.

The integers are at most 46,128 long, so every partial sum of their products is within 2^31, and
exact. Rounding is paid for in e. The measured error is raised by 2^-20 of itself, which covers its
own sum and root; by 2^-24 |f|; and by 1e-137, which covers every underflow. The sum for |f - f'|^2
is off by at most 8u (|f|^2 + |f'|^2), and so its root by less than 2^-25 (|f| + |f'|). The other
half of 2^-24 |f| exceeds the rest together: u |x| for subtracting the origin, as much for each
product with the scale, a few u for the bound's last steps, and 2^16 u |x - x'| for float64's own q.
Rounding is monotonic, so the same formula turns a bound on q into one on the cost.

The coarse bound. The quantizer may have axes: an integer matrix A, which stretches no vector by
more than its `stretch` (quantizer.py). The head h = A f / stretch is exact but for that one
division. The tail sqrt(|f|^2 - |h|^2) is then a seminorm of f, so two tails differ by no more than
the tail of f - f', and the points (h, tail) are no farther apart than f and f'. Without axes,
h = f.

The head is stored as a scale times bytes, but for its lead: the widest feature, which would coarsen
the scale of all. Call the whole, with the lead and the tail, c. Its error E is e, plus that of the
bytes, raised as e is, plus 2^-19 |f| for the tail, whose square is off by under 2^-40 |f|^2 on
4,096 axes. So sqrt(q) >= |c - c'| - E - E'. For any a, b >= 0 and 0 < t < 1,
max(a - b, 0)^2 >= (1 - t) (a^2 - b^2 / t), and (E + E')^2 <= 2 E^2 + 2 E'^2. Hence

    q + spread + spread' >= base + base' - 2 (1 - t) c.c',
    base = (1 - t) (|c|^2 - 2 E^2 / t) + spread,

which needs one integer product and no root. It is an equality when the errors are alike, lie along
c - c', and add up to t of its length. A tile (tiles/tile.h) compares it with the search radius
times (lightness + lightness') in float32, in the quantizer's unit. Its roundings come to less than
2^-20 of the terms' sizes, so base is lowered by that, and by 2^-90 for underflow; the radius is
raised likewise. A point too large for float32 has the base -inf, and passes on to the fine bound.

Uneven lengths. From a long point all the short ones are about equally far, and t of that hides
which is nearest. A quantizer that is `uneven` has a small t, which pays for e and the tail alone.
With g the point before its bytes are rounded, B their error and M = |g| + B, Cauchy and Schwarz
give

    g.g' <= c.c' + B M' + M B' <= c.c' + v v',    v^2 = l M^2 + B^2 / l,

for any l > 0. So base has |g| for |c|, and v joins the tail. What is lost is then a share of
|g| |g'|.

Upper bounds. The fine bound's steps hold as well for |x - x'| <= |f - f'| + e + e'. Without axes,
so do they for c and E, from both sides and in float64, where a further 2^-20 |f| in E pays for the
sum's few more roundings. A tile then tests |c - c'|^2 < (E + E')^2, with a radius added to one of
the errors. That is as the coarse bound with t = 0 and E for the tail, and has twice its slack.

A folded quantizer has its origin at 0, and takes the nearer of x' and -x': both bounds hold for
each, and the absolute value of the product picks the lesser.

Built for each instruction set.
"""

import numpy as np

from covey._utils.arrays import aligned_empty, index_range

from libc.math cimport INFINITY, fabs
from libc.string cimport memset

from covey._neighbors.quantized.tile cimport (
    MAX_COLUMNS, MAX_TILES, copy_pieces, usable_tiles,
)
from covey._utils.buffers cimport floats_of
from covey._utils.simd cimport (
    LANES, chunks_of, largest_size, v_fma, v_load, v_splat, v_store, v_sum, vec,
)
from covey._utils.vectors cimport as_vectors

cdef enum:
    GRAIN = 64  # points in a chunk, which is whole panels when they come in order
    TOGETHER = 4  # points that share a reading of the axes

cdef object FINE_RECORD = np.dtype(
    [(name, np.float64) for name in ("scale", "square", "error", "lightness", "spread")]
)
cdef double FINE_LENGTH = 46000  # before rounding
cdef double TRADE = 1.0 / 32, UNEVEN_TRADE = 1.0 / 1024  # t
cdef double BALANCE = 1.0 / 128  # l: about the error of the bytes, over the length
cdef double SLACK = 2.0 ** -20

cdef const Tile* TILES[MAX_TILES]
cdef int N_TILES = usable_tiles(TILES)


def tile_rates():
    """By name, those that can run here, slowest first."""
    return {TILES[at].name.decode(): TILES[at].rate for at in range(N_TILES)}


cdef const Tile* tile_named(name) except NULL:
    return TILES[<int>list(tile_rates()).index(name)]


def padded(Py_ssize_t dims):
    """The length of a quantized row of that many features."""
    return chunks_of(dims, WIDTH_STEP) * WIDTH_STEP


cdef struct Rounded:
    double scale
    double square
    double error


cdef inline Rounded rounded(double* values, Py_ssize_t count, double gain) noexcept nogil:
    """Overwrite the values with the whole numbers nearest to `gain` times them."""
    cdef Py_ssize_t part
    cdef double scale = 1 / gain
    cdef vec whole, gap, squares = v_splat(0), errors = v_splat(0), big = v_splat(1.5 * 2.0 ** 52)
    for part in range(count // LANES):
        whole = (v_load(values + part * LANES) * gain + big) - big
        gap = v_load(values + part * LANES) - whole * scale
        squares, errors = v_fma(whole, whole, squares), v_fma(gap, gap, errors)
        v_store(values + part * LANES, whole)
    cdef double square = scale * scale * v_sum(squares)
    return Rounded(scale, square, sqrt(v_sum(errors)) * (1 + SLACK) + 2.0 ** -24 * sqrt(square))


cdef inline Coarse unscaled(Rounded ints, double factor, double lead, double error) noexcept nogil:
    return Coarse(ints.scale * factor, lead, ints.square * factor * factor + lead * lead, error)


cdef inline double length_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t part
    cdef vec squares = v_splat(0)
    for part in range(count // LANES):
        squares = v_fma(v_load(values + part * LANES), v_load(values + part * LANES), squares)
    return sqrt(v_sum(squares))


cdef class QuantizedRows(Job):
    """The owner may change a point's vector, lightness or spread, and then `encode` it again.

    `two_sided` quantized rows are for a quantizer with no axes. Their places are in the points'
    order, and they keep only the bytes. The points that a mask says are `beyond` come after the
    others.
    """

    def __init__(
        self, rows, quantizer, ThreadPool pool, lightness=0.5, spread=0.0, bint two_sided=False,
        beyond=None,
    ):
        self.tile = tile_named(quantizer.tile)
        self.vectors, self.quantizer, self.pool = as_vectors(rows), quantizer, pool
        self.origin, self.unit = quantizer.origin, quantizer.unit
        self.is_folded = quantizer.is_folded
        self.length = self.width = padded(self.vectors.dims)
        self.stretch, self.lead = quantizer.stretch, quantizer.lead
        self.is_projected, self.is_uneven = quantizer.axes is not None, quantizer.is_uneven
        if self.is_projected:
            self.axes, self.width = quantizer.axes, len(quantizer.axes)
        self.group = self.tile.group or self.width

        cdef Py_ssize_t place, n = self.vectors.n
        cdef Py_ssize_t n_cells = chunks_of(n, MAX_COLUMNS) * MAX_COLUMNS
        n_fine = pool.size * TOGETHER if two_sided else n
        self.fine = aligned_empty(n_fine, self.length // 4).view(np.int16)
        self.about_array = np.empty(n, FINE_RECORD)
        self.about_array["lightness"], self.about_array["spread"] = lightness, spread
        self.about = <Fine*>floats_of(self.about_array.view(np.float64))
        self.n_live = self.n_places = n
        order = index_range(n) if two_sided else np.random.default_rng(0).permutation(n)
        if beyond is not None:
            order, self.split = order[np.argsort(beyond[order], kind="stable")], n - beyond.sum()
        self.points = order
        if two_sided:
            self.coarse_array = np.empty(n * sizeof(Coarse) // sizeof(double))
            self.coarse = <Coarse*>floats_of(self.coarse_array)
        self.place_of = index_range(n)
        np.asarray(self.place_of)[order] = index_range(n)
        self.panels = aligned_empty(n_cells * self.width // 8).view(np.uint8)
        self.terms = aligned_empty(N_TERMS, n_cells // 2 + 8).view(np.float32)
        self.scratch = aligned_empty(pool.size, self.length + TOGETHER * self.width)
        for place in range(n, n_cells):
            self._clear(place)
        self.wanted, self.n_wanted = &self.points[0], n
        with nogil:
            self.pool.run(self, chunks_of(n, GRAIN))

    @property
    def live(self):
        return np.flatnonzero(np.asarray(self.place_of) >= 0)

    def part(self, points, quantizer):
        """Some of the points, under another quantizer."""
        rows, about = self.vectors.take(points), self.about_array[points]
        return QuantizedRows(rows, quantizer, self.pool, about["lightness"], about["spread"])

    def lengths(self, points):
        """About how far they are from the origin."""
        return np.sqrt(self.about_array["square"][points])

    def radii(self, points, costs, QuantizedRows others):
        """For each, the distance within which lie all the others at up to that cost."""
        lightness = self.about_array["lightness"][points] + others.about_array["lightness"].max()
        with np.errstate(over="ignore"):
            return np.sqrt(costs * lightness)

    def distances(self, Py_ssize_t point, QuantizedRows others, const Py_ssize_t[::1] points):
        """The fine bounds from below and from above on its distances to some of the others."""
        approximate = np.empty(points.shape[0])
        cdef double[::1] values = approximate
        cdef Py_ssize_t at
        with nogil:
            for at in range(points.shape[0]):
                values[at] = quantized_distance(self, point, others, points[at])
        errors = self.about[point].error + others.about_array["error"][points]
        return approximate - errors, approximate + errors

    cdef int encode(self, const Py_ssize_t* points, Py_ssize_t count) except -1 nogil:
        self.wanted, self.n_wanted = points, count
        return self.pool.run(self, chunks_of(count, GRAIN))

    cdef int run(self, Py_ssize_t chunk, Py_ssize_t worker) except -1 nogil:
        cdef Py_ssize_t at, first = chunk * GRAIN, stop = min(first + GRAIN, self.n_wanted)
        cdef double* heads = &self.scratch[worker, self.length]
        cdef int16_t* quantized[TOGETHER]
        cdef Py_ssize_t point
        while first < stop:
            for at in range(TOGETHER):
                point = self.wanted[min(first + at, stop - 1)]
                quantized[at] = &self.fine[worker * TOGETHER + at if self.coarse else point, 0]
                if first + at < stop:
                    self._encode_fine(point, quantized[at], &self.scratch[worker, 0])
            if self.is_projected:
                project(self, <const int16_t**>quantized, heads)
            for at in range(min(TOGETHER, stop - first)):
                self._encode_coarse(self.wanted[first + at], quantized[at], heads + at * self.width)
            first += TOGETHER
        return 0

    cdef void _encode_fine(self, Py_ssize_t point, int16_t* ints, double* values) noexcept nogil:
        cdef const double* given = self.vectors.read(point, values)
        cdef const double* origin = &self.origin[0]
        cdef Fine* about = self.about + point
        cdef Py_ssize_t k, dims = self.vectors.dims
        for k in range(dims):
            values[k] = given[k] - origin[k]
        for k in range(dims, self.length):
            values[k] = 0
        cdef double largest = largest_size(values, self.length)
        cdef Rounded fine = Rounded(0, 0, 0 if largest <= 1e-140 else INFINITY)
        if 1e-140 < largest < 1e140:  # and so the squares are within float64
            fine = rounded(
                values, self.length,
                min(32767 / largest, FINE_LENGTH / length_of(values, self.length)),
            )
        else:
            for k in range(dims):
                values[k] = 0
        for k in range(self.length):
            ints[k] = <int16_t>values[k]
        about.scale, about.square, about.error = fine.scale, fine.square, fine.error + 1e-137

    cdef void _encode_coarse(
        self, Py_ssize_t point, const int16_t* ints, double* values
    ) noexcept nogil:
        """With axes, the values come as its products with those."""
        cdef const Fine* about = self.about + point
        cdef Py_ssize_t k, piece, place = self.place_of[point], group = self.group
        cdef Rounded coarse = Rounded(0, 0, 0)
        cdef double factor = about.scale * self.unit / self.stretch, tail = 0
        cdef double length = sqrt(about.square) * self.unit, error = about.error * self.unit
        cdef double head = length
        if self.is_projected:
            head = length_of(values, self.width) * factor
            tail, error = sqrt(max(length * length - head * head, 0)), error + 2 * SLACK * length
        else:
            for k in range(self.width):
                values[k] = ints[k]
        cdef double lead = values[self.lead] * factor
        values[self.lead] = 0
        if largest_size(values, self.width):
            coarse = rounded(values, self.width, self.tile.gain(values, self.width))
        cdef uint8_t* cells = self._bytes_at(place)
        for piece in range(self.width // group):
            for k in range(group):
                cells[k] = <int>values[piece * group + k] + self.tile.offset
            cells += group * self.tile.columns

        cdef Coarse own
        cdef double of_bytes = coarse.error * factor
        if self.coarse:
            self.coarse[point] = unscaled(
                coarse, factor / self.unit, lead / self.unit,
                (error + of_bytes + SLACK * length) / self.unit,
            )
            own = self.coarse[point]
            own.square += about.spread
            two_sided_terms(own, self.unit, &self.terms[0, place], self.terms.shape[1])
            return
        cdef double square = coarse.square * factor * factor + lead * lead + tail * tail
        cdef double trade = UNEVEN_TRADE if self.is_uneven else TRADE, most
        if self.is_uneven:
            square = head * head + tail * tail
            most = sqrt(square) + of_bytes
            tail = sqrt(tail * tail + BALANCE * most * most + of_bytes * of_bytes / BALANCE)
        else:
            error += of_bytes
        cdef double kept = (1 - trade) * square
        cdef double lost = (1 - trade) * 2 * error * error / trade
        cdef double spread = about.spread * self.unit * self.unit, size = kept + lost + spread
        size += tail * tail if self.is_uneven else 0
        self._clear(place)
        self.terms[BASE, place] = -INFINITY
        self.terms[LIGHTNESS, place] = max(about.lightness, 2.0 ** -120)
        if size < 2.0 ** 100:
            self.terms[BASE, place] = kept - lost + spread - SLACK * size - 2.0 ** -90
            self.terms[SCALE, place] = sqrt(2 * (1 - trade)) * coarse.scale * factor
            self.terms[LEAD, place] = sqrt(2 * (1 - trade)) * lead
            self.terms[TAIL, place] = sqrt(2 * (1 - trade)) * tail

    cdef Coarse as_row(self, const double* point, double* values, int8_t* row) noexcept nogil:
        """Any point as a row of a tile, for two-sided quantized rows. Its f is the point itself."""
        cdef const double* origin = &self.origin[0]
        cdef Py_ssize_t k, width = self.width, dims = self.vectors.dims
        for k in range(dims):
            values[k] = point[k] - origin[k]
        for k in range(dims, width):
            values[k] = 0
        cdef double lead = values[self.lead]
        values[self.lead] = 0
        cdef double largest = largest_size(values, width)
        cdef Rounded ints = Rounded(0, 0, 0)
        if max(largest, fabs(lead)) >= 1e140:
            lead, ints.error = 0, INFINITY
        elif largest > 1e-140:
            ints = rounded(values, width, self.tile.gain(values, width))
        if not ints.scale:
            memset(values, 0, width * sizeof(double))
        for k in range(width):
            row[k] = <int>values[k]
        self.tile.open(row, width)
        cdef double length = sqrt(ints.square + lead * lead) + ints.error
        return unscaled(ints, 1, lead, ints.error + 2 * SLACK * length + 1e-137)

    cdef float radius_of(self, double cost) noexcept nogil:
        """What a tile needs in order to pass every pair that costs less, which none does than 0."""
        cdef double search_radius = max(cost * self.unit * self.unit * (1 + SLACK), 2.0 ** -120)
        return -INFINITY if cost <= 0 else INFINITY if search_radius > 2.0 ** 120 else search_radius

    cdef uint8_t* _bytes_at(self, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t column = place % self.tile.columns
        return &self.panels[(place - column) * self.width + column * self.group]

    cdef void unpack(self, Py_ssize_t place, int8_t* row) noexcept nogil:
        """The bytes as a row of a tile."""
        cdef Py_ssize_t k, group = self.group
        cdef int offset = self.tile.offset
        copy_pieces(row, group, self._bytes_at(place), group * self.tile.columns, group, self.width)
        for k in range(self.width):
            row[k] = <uint8_t>row[k] - offset
        self.tile.open(row, self.width)

    cdef void _clear(self, Py_ssize_t place) noexcept nogil:
        self.terms[BASE, place], self.terms[LIGHTNESS, place] = INFINITY, 1
        self.terms[SCALE, place] = self.terms[LEAD, place] = self.terms[TAIL, place] = 0

    cdef void remove(self, Py_ssize_t point) noexcept nogil:
        self._clear(self.place_of[point])
        self.place_of[point] = -1
        self.n_live -= 1

    cdef void close_gaps(self) noexcept nogil:
        cdef Py_ssize_t place, point, term, new = 0, step = self.group * self.tile.columns
        if self.n_live == self.n_places:
            return
        for place in range(self.n_places):
            point = self.points[place]
            if self.place_of[point] >= 0:
                if new < place:
                    copy_pieces(
                        self._bytes_at(new), step, self._bytes_at(place), step, self.group,
                        self.width,
                    )
                    for term in range(N_TERMS):
                        self.terms[term, new] = self.terms[term, place]
                    self.points[new], self.place_of[point] = point, new
                    self._clear(place)
                new += 1
        self.n_places = self.n_live


cdef inline void project(
    QuantizedRows self, const int16_t** quantized, double* heads
) noexcept nogil:
    cdef int32_t sums[TOGETHER]
    cdef const int16_t* axis
    cdef Py_ssize_t row, k, at
    for row in range(self.width):
        axis = &self.axes[row, 0]
        for at in range(TOGETHER):
            sums[at] = 0
        for k in range(self.length & -WIDTH_STEP):
            for at in range(TOGETHER):
                sums[at] += axis[k] * quantized[at][k]
        for at in range(TOGETHER):
            heads[at * self.width + row] = sums[at]
