"""Fingerprints, packed or not."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import distance

import covey

from samples import fingerprints, packed, peak_bytes, same_partition

BINARY = ["jaccard", "hamming", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize(
    ("n", "n_bits", "share"), [(40, 7, 0.4), (530, 166, 0.3), (1100, 881, 0.1), (70, 9000, 0.55)]
)
def test_against_scipy(name, n, n_bits, share):
    table = fingerprints(n, n_bits, share)
    table[:, 0], table[1] = True, True
    assert_allclose(covey.pdist(packed(table), name), distance.pdist(table, name), rtol=1e-15)
    found = covey.cdist(table[:9], packed(table), name)
    assert_allclose(found, distance.cdist(table[:9], table, name), rtol=1e-15)


@pytest.mark.parametrize("name", BINARY)
def test_the_dense_tile_gives_the_same_bits(name):
    table = fingerprints(100, 166)
    table[[3, 9]] = False
    assert_array_equal(covey.pdist(table, name), covey.pdist(table * 1.0, name, w=np.ones(166)))


def test_rows_of_zeros_are_alike_and_far_from_the_rest():
    assert_array_equal(covey.pdist([[0, 0], [0, 0], [0, 1]], "tanimoto"), [0, 1, 1])


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("n_bits", [166, 881])
def test_tied_trees_are_the_unpacked_tables(method, n_bits):
    table = fingerprints(2700, n_bits, 8 / n_bits)
    table[::50] = False
    for options in ({}, {"max_height": 0.4}):
        first, *others = (
            covey.agglomerate(X, method, metric="tanimoto", **options).linkage_matrix
            for X in (table.astype(float), packed(table), table, sparse.csr_array(table))
        )
        for Z in others:
            assert_array_equal(Z, first)


def test_a_cut_at_exactly_two_fifths_takes_those_pairs():
    table = fingerprints(4000, 881, 0.008)
    both = (sparse.csr_array(table * 1) @ table.T).astype(np.int16)
    either = both.diagonal()[:, None] + both.diagonal() - both
    within = sparse.csr_array(5 * both >= 3 * either)
    assert np.count_nonzero((5 * both == 3 * either) & (both > 0)) > 100
    stopped = covey.agglomerate(packed(table), "single", metric="tanimoto", max_height=0.4)
    _, expected = connected_components(within)
    assert same_partition(stopped.cut(height=0.4).labels, expected)


def test_nothing_is_unpacked():
    bits = packed(fingerprints(6000, 2048, 0.02))
    peak = peak_bytes(lambda: covey.agglomerate(bits, "complete", metric="jaccard", max_height=0.4))
    assert peak < 6000 * 2048


class TestBits:
    table = fingerprints(12, 21, 0.4)

    def test_it_is_a_table(self):
        bits = pickle.loads(pickle.dumps(packed(self.table, names="abcdefghijkl")))
        assert (bits.shape, len(bits)) == ((12, 21), 12)
        assert_array_equal(np.asarray(bits), self.table, strict=True)
        for rows in (slice(2, 9, 3), [5, 1], np.arange(12) > 8):
            assert_array_equal(np.asarray(bits[rows]), self.table[rows])
            assert_array_equal(bits[rows, :].names, bits.names[rows])
        assert_array_equal(np.asarray(bits[-1]), self.table[-1:])
        assert "".join(covey.agglomerate(bits, "single", metric="dice").names) == "abcdefghijkl"
        assert_allclose(covey.scatter(bits).total, covey.scatter(self.table).total)
        assert_array_equal(covey.birch(bits, 2).labels, covey.birch(self.table, 2).labels)
        with pytest.raises(IndexError, match="rows alone"):
            bits[:, 3]

    @pytest.mark.parametrize("n_bits", [1, 8, 13, 21])
    @pytest.mark.parametrize("metric", ["yule", "hamming", "euclidean"])
    def test_later_bits_and_the_layout_do_not_count(self, n_bits, metric):
        bits = covey.Bits(np.asfortranarray(np.packbits(self.table, axis=1)), n_bits)
        assert_array_equal(
            covey.pdist(bits, metric), covey.pdist(1.0 * self.table[:, :n_bits], metric)
        )

    def test_a_boolean_frame_goes_by_name(self):
        frame = pd.DataFrame(self.table).add_prefix("bit")
        assert_array_equal(
            covey.cdist(frame, frame.iloc[:, ::-1], "dice"), covey.distance_matrix(frame, "dice")
        )

    def test_new_rows_need_not_be_bits(self):
        found = covey.cdist(self.table * 2, packed(self.table), "hamming")
        assert_allclose(found, distance.cdist(self.table * 2, self.table, "hamming"))

    @pytest.mark.parametrize(
        ("arguments", "error", "message"),
        [
            ((table,), TypeError, "packed must be the uint8"),
            ((np.zeros(4, np.uint8),), ValueError, "must be 2-D"),
            ((np.zeros((4, 2), np.uint8), 17), ValueError, "n_bits must be from 1 to 16"),
        ],
    )
    def test_bad_arguments(self, arguments, error, message):
        with pytest.raises(error, match=message):
            covey.Bits(*arguments)

    def test_edited_attributes_are_checked_again(self):
        bits = packed(self.table)
        bits.n_bits = 4000
        with pytest.raises(ValueError, match="n_bits must be"):
            covey.pdist(bits, "jaccard")
