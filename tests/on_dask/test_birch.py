import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import covey

from samples import blobs, same_partition

X = blobs(20_000, 4)


def test_an_array_gives_the_local_answer_on_any_scheduler(rng):
    weights = rng.integers(1, 4, len(X))
    rows = da.from_array(X, chunks=((0, *[1000] * 20), 2))
    result = covey.distributed.birch(rows, 5, weights=weights, max_entries=200)
    local = covey.birch(X, 5, weights=weights)
    assert isinstance(result.labels, da.Array)
    labels = result.labels.compute()
    assert same_partition(labels, local.labels)
    assert_allclose(result.centers[labels], local.centers[local.labels])
    assert_array_equal(result.sizes, np.bincount(labels))
    assert_array_equal(result.members(1), np.flatnonzero(labels == 1))
    with dask.config.set(scheduler="synchronous"):
        again = covey.distributed.birch(rows, 5, weights=weights, max_entries=200)
    assert_array_equal(again.centers, result.centers)


def test_a_frame_gives_a_series_on_its_index():
    frame = pd.DataFrame(X, columns=list("abcd"), index=np.arange(len(X)) * 2).assign(count=2)
    rows = dd.from_pandas(frame, npartitions=5)
    result = covey.distributed.birch(rows[list("abcd")], 5, weights=rows["count"], outlier_factor=2)
    labels = result.labels.compute()
    assert labels.index.equals(frame.index)
    assert_array_equal(labels, result.predict(frame[list("dcba")]))
    assert_array_equal(result.members(-1), np.flatnonzero(labels < 0))
    assert result.sizes.sum() == (labels >= 0).sum() < len(X)


def test_bad_input():
    with pytest.raises(TypeError, match="Dask"):
        covey.distributed.birch(X, 5)
    with pytest.raises(ValueError, match=r"partition 2, .* NaN .* row 7,"):
        covey.distributed.birch(da.from_array(np.where(X[10_007] == X, np.nan, X), chunks=5000), 5)
    with pytest.raises(ValueError, match="weights must have shape"):
        covey.distributed.birch(da.from_array(X, chunks=5000), 5, weights=np.ones(3))


def test_unknown_sizes_and_dates_as_names():
    rows = dd.from_pandas(pd.DataFrame(X, columns=pd.date_range("2020", periods=4)), npartitions=3)
    by_frame = covey.distributed.birch(rows, 5)
    twos = (rows.sum(axis=1) * 0 + 2).values
    assert covey.distributed.birch(rows.values, 5, weights=twos).weights.sum() == 2 * len(X)
    assert_array_equal(rows.map_partitions(by_frame.predict).compute(), by_frame.labels.compute())


@pytest.fixture
def files(tmp_path):
    frame = pd.DataFrame(X[:1600], columns=list("abcd")).assign(w=np.arange(1600) % 3 + 1, other=0)
    dd.from_pandas(frame, npartitions=16).to_parquet(tmp_path)
    return dd.read_parquet(tmp_path)


@pytest.mark.parametrize("is_filtered", [False, True])
def test_columns_and_weights_from_the_same_files(files, is_filtered):
    files = files[files["w"] > 1] if is_filtered else files
    result = covey.distributed.birch(files[list("abcd")], 5, weights=files["w"])
    local = covey.birch(files[list("abcd")].compute(), 5, weights=files["w"].compute())
    assert_allclose(result.centers[result.labels.compute()], local.centers[local.labels])


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: covey.birch(rows, 5),
        covey.CFTree().insert,
        covey.birch(X[:99], 5).predict,
        lambda rows: covey.distributed.birch(rows, 5, weights=np.ones(1600)),
    ],
)
def test_an_array_of_unknown_length_gets_the_remedy(files, call):
    with pytest.raises(ValueError, match=r"unknown length.*compute_chunk_sizes\(\)"):
        call(files[list("abcd")].values)


@pytest.mark.parametrize("as_array", [False, True])
def test_lazy_labels_are_drawn(files, as_array):
    rows = files[list("abcd")].values if as_array else files[list("abcd")]
    result = covey.distributed.birch(rows, 5)
    ax = covey.plot.clusters(rows, result, ax=Figure().add_subplot())
    counts = np.unique(ax.collections[0].get_facecolors(), axis=0, return_counts=True)[1]
    assert sorted(counts) == sorted(result.sizes)


@pytest.mark.parametrize("birch", [covey.birch, covey.distributed.birch])
def test_an_unknown_option_is_named_with_birch(birch):
    with pytest.raises(TypeError, match=r"^birch\(\) got .* 'no_such_option'.*max_entries"):
        birch(da.from_array(X), 10, no_such_option=1)
