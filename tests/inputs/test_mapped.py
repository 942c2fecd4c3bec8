"""A result refers to a read-only memory map, and notices if that changes."""

import copy
import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._inputs.mapped import MappedTable

from samples import blobs, embeddings, peak_bytes

X = blobs(60, 5)


def mapped(path, rows=X, mode="r"):
    np.save(path, rows)
    return np.load(path, mmap_mode=mode)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.npy"


def one_cell_written(path):
    before, cells = os.stat(path), np.load(path, mmap_mode="r+")
    cells[37, 2] += 1
    cells.flush()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replaced(path):
    np.save(other := path.with_name("other.npy"), X + 1)
    other.replace(path)


CHANGES = [one_cell_written]
if os.name != "nt":  # which lets nobody do these to a mapped file
    CHANGES += [os.remove, replaced, lambda path: os.truncate(path, 0)]


@pytest.mark.parametrize("change", CHANGES)
def test_the_tree_still_cuts_and_what_needs_the_points_says_so(change, path, tmp_path):
    tree = covey.agglomerate(mapped(path))
    labels = tree.cut(n_clusters=3).labels
    change(path)
    cut = tree.cut(n_clusters=3)
    assert_array_equal(cut.labels, labels)
    assert repr(tree) + repr(cut) + tree.to_newick()
    assert len(cut.to_frame(medoid=False)) == len(copy.deepcopy(tree).leaves) == 60
    for call in (
        cut.medoids,
        cut.silhouettes,
        cut.stability,
        tree.optimally_ordered,
        tree.support,
        lambda: cut.centers,
        lambda: cut.predict(X),
        lambda: pickle.dumps(tree),
        lambda: tree.save(tmp_path / "tree.npz"),
    ):
        with pytest.raises(ValueError, match=r"points have changed.*rows\.npy"):
            call()
    assert not (tmp_path / "tree.npz").exists()


@pytest.mark.parametrize(
    "cluster",
    [
        lambda rows: covey.agglomerate(rows).cut(n_clusters=3),
        lambda rows: covey.agglomerate(rows[:], "average", metric="cosine").cut(n_clusters=3),
        lambda rows: covey.Dendrogram.from_linkage(covey.linkage(X), X=rows).cut(n_clusters=3),
        lambda rows: covey.Clustering.from_labels(np.arange(60) % 3, np.asarray(rows)),
        covey.affinity_propagation,
    ],
)
def test_each_result_refers_to_it_and_saves_it_whole(cluster, path, tmp_path):
    result, plain = cluster(mapped(path)), cluster(X)
    result.save(tmp_path / "result.npz")
    twins = covey.load(tmp_path / "result.npz"), pickle.loads(pickle.dumps(result))
    assert_array_equal(result.silhouettes(), plain.silhouettes())
    one_cell_written(path)
    for twin in twins:
        assert_array_equal(twin.silhouettes(), plain.silhouettes())
        assert_array_equal(twin.predict(X), plain.predict(X))
    with pytest.raises(ValueError, match="points have changed"):
        result.silhouettes()


@pytest.mark.parametrize(
    "call",
    [
        lambda tree: tree.support(5).share,
        lambda tree: tree.cut(n_clusters=3).centers,
        lambda tree: tree.cut(n_clusters=3).stability(5),
        lambda tree: tree.cut(n_clusters=3).predict(X),
    ],
)
def test_a_call_sums_the_file_once(call, path, monkeypatch):
    tree, sums, summed = covey.agglomerate(mapped(path)), [], MappedTable._summed
    monkeypatch.setattr(MappedTable, "_summed", lambda table: sums.append(1) or summed(table))
    assert_array_equal(call(tree), call(covey.agglomerate(X)))
    assert len(sums) == 1


def test_a_copy_as_advised_or_a_writable_map_is_kept(path):
    trees = covey.agglomerate(np.array(mapped(path))), covey.agglomerate(np.load(path, "r+"))
    one_cell_written(path)
    for tree in trees:
        assert_array_equal(
            tree.cut(n_clusters=3).centers, covey.agglomerate(X).cut(n_clusters=3).centers
        )


def test_a_file_that_was_only_touched_has_not_changed(path):
    cut = covey.agglomerate(mapped(path)).cut(n_clusters=3)
    os.utime(path, (0, 0))
    assert_array_equal(cut.predict(X), cut.labels)


@pytest.mark.usefixtures("in_cells")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_no_copy_is_made(dtype, metric, path):
    rows = embeddings(12_000, 512).astype(dtype)
    rows[5] = rows[6]
    rows = mapped(path, rows)
    peak = peak_bytes(lambda: covey.agglomerate(rows, "single", metric=metric, recall=0.3))
    assert peak < rows.nbytes
