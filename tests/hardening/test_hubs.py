"""The hash tables and queues of the graph stores, which manage their own memory, under strain."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage

import covey

from samples import METHODS, blobs, hubs, tied

N = 900


@pytest.fixture(params=[(1, 0), (12, 0.002), (0, 0.1)], ids=["star", "hubs", "dense"])
def adjacent(request, rng):
    count, density = request.param
    return hubs(N, count, rng, density)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("X", [blobs(N, 9), tied(N, 2)], ids=["distinct", "twins"])
def test_connectivity(method, X, adjacent):
    Z = covey.agglomerate(X, method, connectivity=adjacent).linkage_matrix
    assert is_valid_linkage(Z)
    assert np.isinf(Z[:, 2]).sum() == sparse.csgraph.connected_components(adjacent)[0] - 1


@pytest.mark.parametrize("method", METHODS[:4])
@pytest.mark.parametrize("absent", ["skip", 1.7e308, np.inf])
@pytest.mark.parametrize("unit", [1e-320, 1, 1e308])
def test_known_pairs_of_any_size_and_weight(method, absent, unit, adjacent, rng):
    lengths = unit * rng.random(adjacent.sum())
    graph = sparse.coo_array((lengths, adjacent.nonzero()), shape=(N, N))
    weights = 10 ** rng.uniform(-30, 30, N)
    tree = covey.agglomerate(distances=graph, method=method, absent=absent, weights=weights)
    heights = tree.linkage_matrix[:, 2]
    assert is_valid_linkage(tree.linkage_matrix)
    assert heights[0] == lengths.min()
    assert np.all(heights[:-1] <= heights[1:])
    assert heights[heights < np.inf].max() <= (absent if absent == 1.7e308 else lengths.max())
