"""Cells that are counts, text, huge integers or objects with a length."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance

import covey

from samples import fingerprints


def tanimoto(X, w=1):
    least, most = (end(X[:, None], X) * w for end in (np.minimum, np.maximum))
    return 1 - np.nansum(least, axis=2) / np.nansum(most, axis=2)


def test_tanimoto_of_counts():
    counts = [[2, 1, 0], [1, 3, 0]]
    assert (covey.pdist(counts, "tanimoto"), covey.pdist(counts, "jaccard")) == (0.6, 0)
    with pytest.raises(ValueError, match="negative at row 0, column 1"):
        covey.pdist([[1, -1], [1, 1]], "tanimoto")


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_tanimoto_on_every_path(form, is_weighted, rng):
    X, w = rng.poisson(0.2, (200, 60)) + np.eye(200, 60), rng.uniform(1, 3, 60)
    metric, expected = (
        covey.Metric("tanimoto", w=w if is_weighted else None),
        tanimoto(X, w if is_weighted else 1),
    )
    square = covey.distance_matrix(form(X), metric)
    assert_allclose(square, expected, atol=1e-14)
    graph = covey.proximity_graph(form(X), metric=metric, k=5)
    assert_array_equal(graph.toarray(), covey.proximity_graph(distances=square, k=5).toarray())
    bits = fingerprints(200, 60) | np.eye(200, 60, dtype=bool)[np.arange(200) % 60]
    assert_array_equal(covey.pdist(form(bits), "tanimoto"), covey.pdist(bits, "jaccard"))
    assert_allclose(
        covey.cdist(form(bits), form(X), "tanimoto"),
        tanimoto(np.vstack([bits, X]))[:200, 200:],
        atol=1e-14,
    )


def test_tanimoto_skips_gaps(rng):
    X = np.where(rng.random((20, 30)) < 0.2, np.nan, rng.poisson(2, (20, 30)))
    assert_allclose(
        covey.distance_matrix(X, "tanimoto", missing="pairwise"), tanimoto(X), atol=1e-15
    )


CODES = np.random.default_rng(0).integers(4, size=(30, 12))
LETTERS = np.array(list("ACGT"))[CODES]
LABELS = {
    "text": lambda rows: LETTERS[rows],
    "bytes": lambda rows: LETTERS[rows].astype("S"),
    "lists": lambda rows: LETTERS[rows].tolist(),
    "frame": lambda rows: pd.DataFrame(LETTERS[rows]),
    "categories": lambda rows: pd.DataFrame(LETTERS[rows]).astype("category"),
    "Arrow": lambda rows: pa.table(pd.DataFrame(LETTERS[rows])),
    "int64": lambda rows: CODES[rows] + 2**62,
    "sparse": lambda rows: sparse.csr_array(CODES[rows] + 2**62),
    "uint64": lambda rows: CODES[rows].astype(np.uint64) + np.uint64(2**63),
    "int64 beside floats": lambda rows: (
        pd.DataFrame(CODES[rows] - 2**53 - 1).assign(x=0.5).iloc[:, :12]
    ),
    "Python's integers": lambda rows: (CODES[rows].astype(object) + 10**30).tolist(),
}


@pytest.mark.parametrize("kind", LABELS)
def test_hamming_is_the_share_of_cells_that_differ(kind, tmp_path):
    table, first = LABELS[kind](slice(None)), LABELS[kind](slice(3))
    assert_array_equal(covey.pdist(table, "hamming"), distance.pdist(CODES, "hamming"))
    assert_array_equal(
        covey.cdist(first, table, "hamming"), distance.cdist(CODES[:3], CODES, "hamming")
    )
    w = np.arange(12.0)
    assert_allclose(covey.pdist(table, "hamming", w=w), distance.pdist(CODES, "hamming", w=w))
    covey.agglomerate(table, "complete", metric="hamming").cut(n_clusters=5).save(tmp_path / "cut")
    cut = covey.load(tmp_path / "cut")
    assert_array_equal(cut.predict(first), cut.labels[:3])


def test_huge_integers_beside_floats_and_in_one_partition():
    frame = pd.DataFrame({"hash": [1, 2, 2**53, 2**53 + 1], "x": 0.5})
    assert_array_equal(covey.pdist(frame, "hamming"), 0.5)
    for lazy in (dd.from_pandas(frame, 2), da.from_array(frame.to_numpy(np.int64), (2, 2))):
        assert_array_equal(covey.distributed.proximity_graph(lazy, metric="hamming", k=3).data, 0.5)


def test_gaps_among_text():
    X = [["A", "C", None], ["A", "G", "T"]]
    with pytest.raises(ValueError, match="row 0, column 2"):
        covey.pdist(X, "hamming")
    assert covey.pdist(X, "hamming", missing="pairwise") == 0.5


class BitVector:
    """As RDKit's, it has a length and items."""

    def __init__(self, bits):
        self.bits = bits

    def __len__(self):
        return len(self.bits)

    def __getitem__(self, at):
        return int(self.bits[at])


def test_a_function_gets_objects_that_have_a_length():
    def apart(a, b):
        return distance.jaccard(a.bits, b.bits)

    table = fingerprints(12, 40, 0.3)
    vectors = [BitVector(row) for row in table]
    assert_array_equal(covey.pdist(vectors, apart), distance.pdist(table, "jaccard"))
    assert_array_equal(
        covey.linkage(vectors, metric=apart)[:, 2], covey.linkage(table, metric="jaccard")[:, 2]
    )
    cut = covey.agglomerate(pd.Series(vectors), "average", metric=apart).cut(n_clusters=3)
    assert_array_equal(cut.predict(vectors), cut.labels)
    assert_array_equal(
        covey.pdist(pd.DataFrame({"fp": vectors}), apart), covey.pdist(vectors, apart)
    )
    assert covey.pdist(pd.Series([[1, 2], [3, 4]]), lambda a, b: len(a + b)) == 4


class Tensor:
    """As PyTorch's, its items are tensors, each equal only to itself."""

    def __init__(self, values):
        self.values = np.asarray(values)
        self.shape = self.values.shape

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __iter__(self):
        return map(Tensor, self.values)

    def item(self):
        return self.values.item()

    def tolist(self):
        return self.values.tolist()


@pytest.mark.parametrize(
    "form",
    [
        Tensor,
        lambda cells: list(Tensor(cells)),
        pa.array,
        lambda c: pa.chunked_array([c]),
        da.from_array,
    ],
)
def test_labels_of_any_array(form):
    cells = np.array([7, 3, 7, -1, 3, 9])
    result = covey.Clustering.from_labels(form(cells))
    assert_array_equal(result.labels, [1, 0, 1, -1, 0, 2])
    assert_array_equal(result.classes, np.array([3, 7, 9]), strict=True)
