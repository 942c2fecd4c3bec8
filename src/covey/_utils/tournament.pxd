# The least of n keys that change, as a tournament: item i is entries[width + i], and each entry
# above holds the winner of the two below it. Of equal keys the lower item wins. Unlike a heap's,
# the path of an update is known in advance, so its loads do not wait for its comparisons.


cdef struct Entry:
    double key
    Py_ssize_t item


cdef struct Tournament:
    Entry* entries  # 2 * width of them; entries[1] is the winner
    Py_ssize_t width  # a power of two


cdef inline void play_all(Tournament games) noexcept nogil:
    cdef Entry* entries = games.entries
    cdef Py_ssize_t at
    for at in range(games.width - 1, 0, -1):
        entries[at] = entries[2 * at + (entries[2 * at + 1].key < entries[2 * at].key)]


cdef inline void set_key(Tournament games, Py_ssize_t item, double key) noexcept nogil:
    """Without a branch, as no predictor can tell who wins."""
    cdef Py_ssize_t loses, at = games.width + item
    cdef Entry rival
    games.entries[at].key = key
    while at > 1:
        rival = games.entries[at ^ 1]
        loses = (rival.key < key) | ((rival.key <= key) & at)
        item ^= (item ^ rival.item) & -loses
        key, at = min(key, rival.key), at >> 1
        games.entries[at] = Entry(key, item)
