"""The generated inputs of every benchmark."""

import numpy as np

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]


def blobs(n, dims, centres=50, batch=0):
    """Centres uniform in [-10, 10]^dims, with unit Gaussian noise. Batches share their centres."""
    places = np.random.default_rng(0).uniform(-10, 10, (centres, dims))
    rng = np.random.default_rng([0, batch + 1])
    X = rng.standard_normal((n, dims))
    X += places[rng.integers(centres, size=n)]
    return X


def embeddings(n, dims):
    """Float32 rows of length 1 in many overlapping groups, with a falling spectrum."""
    X = (blobs(n, dims, centres=n // 20) / 10 + gaussian(n, dims)) * np.linspace(1, 0.2, dims)
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)


def duplicates(n, dims):
    """Each of n / 20 rows, about twenty times."""
    return blobs(n // 20, dims)[np.random.default_rng(0).integers(n // 20, size=n)]


def ratings(n, dims):
    """Whole numbers from 1 to 5, as a questionnaire gives."""
    return np.random.default_rng(0).integers(1, 6, (n, dims))


def grid(side):
    return np.indices((side, side)).reshape(2, -1).T.astype(float)


def growing_gaps(n):
    return np.arange(float(n))[:, None] ** 2


def image(side):
    """The pixels of a smooth, noisy colour picture."""
    waves = np.sin(grid(side) @ np.random.default_rng(0).uniform(-9, 9, (2, 3)) / side)
    return waves + 0.1 * gaussian(side * side, 3)


def gaussian(n, dims):
    return np.random.default_rng(0).standard_normal((n, dims))


def words(n, n_words, length):
    """Sparse rows of about that many entries, whose columns are as unevenly common as words."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    columns = (n_words ** rng.random(n * length)).astype(int) - 1
    return csr_array((np.log(columns + 2), (np.arange(n * length) // length, columns)))


def mixed_table(n):
    """Four columns of numbers, and two of text."""
    X = blobs(n, 6)
    return np.column_stack([X[:, :4].astype(object), (X[:, 4:] // 4).astype(str)])
