# The popcount tile: how many of one row's bits each row of a panel has.
#
# A panel holds each column of its rows as one slice of bits. Adding the slices that a row names, in
# carry-save adders (Harley and Seal; see Muła, Kurz and Lemire, 2018), gives the counts as planes:
# plane p has bit p of each. That takes three to five operations a vector for each bit that is set,
# so a fingerprint with 2% of its bits set costs a fiftieth of a full row.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from covey._utils.simd cimport (
    LANES, count_shared, first_bit, load_bits, no_bits, select_bits, store_bits, vec_bits,
)

cdef enum:
    # A panel's row r is bit r // WORDS of word r % WORDS, so that a shift unpacks rows in order.
    WORDS = 16
    PANEL_ROWS = 32 * WORDS
    GROUP = 8  # slices that are added together
    MAX_PLANES = 31


cdef struct Slice:
    uint32_t words[WORDS]


cdef struct Query:
    const int32_t* columns  # which go on, to a whole group, with one that is always 0
    int32_t count


cdef class BitTable:
    cdef object arrays  # which own the memory below
    cdef Py_ssize_t n, n_words, n_bits
    cdef const uint64_t* words
    cdef const int32_t* counts


cdef class Panels:
    cdef object memory
    cdef Slice* slices
    cdef Py_ssize_t n_panels, n_slices  # the second for each panel


cdef inline Query listed(BitTable table, Py_ssize_t row, int32_t* columns) noexcept nogil:
    """`columns` has room for GROUP more than the row's count."""
    cdef Py_ssize_t at
    cdef int32_t count = 0
    cdef uint64_t word
    for at in range(table.n_words):
        word = table.words[row * table.n_words + at]
        while word:
            columns[count] = 64 * at + first_bit(word)
            word, count = word & (word - 1), count + 1
    for at in range(GROUP):
        columns[count + at] = 64 * table.n_words
    return Query(columns, count)


cdef inline int32_t overlap_of(
    BitTable one, Py_ssize_t row, BitTable other, Py_ssize_t column
) noexcept nogil:
    return count_shared(
        one.words + row * one.n_words, other.words + column * one.n_words, one.n_words
    )


cdef inline vec_bits carry_of(vec_bits* total, vec_bits a, vec_bits b) noexcept nogil:
    """Add two to the total, bit by bit."""
    cdef vec_bits odd = a ^ b, carry = select_bits(odd, total[0], a)
    total[0] = total[0] ^ odd
    return carry


cdef inline vec_bits carry_of_four(
    vec_bits* ones, vec_bits* twos, const Slice* panel, const int32_t* columns, int word
) noexcept nogil:
    cdef vec_bits carries[2]
    cdef int half
    for half in range(2):
        carries[half] = carry_of(
            ones,
            load_bits(&panel[columns[2 * half]].words[word]),
            load_bits(&panel[columns[2 * half + 1]].words[word]),
        )
    return carry_of(twos, carries[0], carries[1])


cdef inline int count_overlaps(Query query, const Slice* panel, Slice* planes) noexcept nogil:
    """Returns the number of planes."""
    cdef vec_bits ones, twos, fours, first, carry, old
    cdef int part, word, p, n_planes = 3
    cdef int32_t group
    while query.count >> n_planes:
        n_planes += 1
    for part in range(WORDS // (2 * LANES)):
        word, ones, twos, fours = part * 2 * LANES, no_bits(), no_bits(), no_bits()
        for p in range(3, n_planes):
            store_bits(&planes[p].words[word], no_bits())
        for group in range((query.count + GROUP - 1) // GROUP):
            first = carry_of_four(&ones, &twos, panel, query.columns + GROUP * group, word)
            carry = carry_of_four(&ones, &twos, panel, query.columns + GROUP * group + 4, word)
            carry = carry_of(&fours, first, carry)
            for p in range(3, n_planes):
                old = load_bits(&planes[p].words[word])
                store_bits(&planes[p].words[word], old ^ carry)
                carry = carry & old
        store_bits(&planes[0].words[word], ones)
        store_bits(&planes[1].words[word], twos)
        store_bits(&planes[2].words[word], fours)
    return n_planes
