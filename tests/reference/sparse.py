"""What the arrays of a sparse matrix say, read one entry at a time."""

import numpy as np


def _compressed(matrix):
    starts, is_blocked = matrix.indptr.tolist(), matrix.format == "bsr"
    tall, wide = matrix.data.shape[1:] if is_blocked else (1, 1)
    assert starts == sorted(starts)
    assert starts[0] == 0
    for major in range(len(starts) - 1):
        for at in range(starts[major], starts[major + 1]):
            minor = matrix.indices[at].item()
            for (down, across), value in np.ndenumerate(np.reshape(matrix.data[at], (tall, wide))):
                place = major * tall + down, minor * wide + across
                if value or not is_blocked:
                    yield place[::-1] if matrix.format == "csc" else place, value


def _diagonals(matrix):
    for offset, values in zip(matrix.offsets.tolist(), matrix.data, strict=True):
        for column, value in enumerate(values[: matrix.shape[1]]):
            if value and 0 <= column - offset < matrix.shape[0]:
                yield (column - offset, column), value


def _coordinates(matrix):
    places = zip(matrix.row.tolist(), matrix.col.tolist(), strict=True)
    return zip(places, matrix.data, strict=True)


def _lists(matrix):
    for row, (columns, values) in enumerate(zip(matrix.rows, matrix.data, strict=True)):
        for column, value in zip(columns, values, strict=True):
            yield (row, column), value


def entries(matrix):
    """The sum at each stored (row, column). Raises if the arrays have no meaning."""
    read = {"dia": _diagonals, "coo": _coordinates, "lil": _lists}.get(matrix.format, _compressed)
    sums = {}
    for place, value in read(matrix):
        assert all(at in range(size) for at, size in zip(place, matrix.shape, strict=True))
        sums[place] = sums.get(place, 0) + value
    return sums
