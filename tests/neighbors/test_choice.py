"""The choice between a kd-tree and the quantized index."""

import pytest

from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.quantized.index import QuantizedIndex
from covey._neighbors.registry import index_of

from samples import dataset_of


@pytest.mark.parametrize(
    ("n", "dims", "spanned", "is_quantized"),
    [
        (20_000, 16, 3, False),
        (20_000, 16, 16, True),
        # Boxes spare these about three fifths of the pairs, which is enough in a small table.
        (20_000, 16, 5, False),
        (20_000, 128, 5, True),
    ],
)
def test_a_small_table_needs_less_pruning_for_a_kd_tree(n, dims, spanned, is_quantized, pool, rng):
    X = rng.standard_normal((n, spanned)) @ rng.standard_normal((spanned, dims))
    index = index_of(dataset_of(X, "sqeuclidean", pool), pool)
    assert type(index) is (QuantizedIndex if is_quantized else KdTreeIndex)
