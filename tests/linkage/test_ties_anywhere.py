"""On every CPU, ties="scipy" gives the tree that SciPy gives on x86-64.

Running this file there writes that SciPy's trees, which are the oracle where its own differ.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey

FILE = Path(__file__).with_name("ties_on_x86.npz")
METHODS = ["single", "complete", "average", "weighted"]
CASES = [("ward", "euclidean"), *product(METHODS, ["euclidean", "cosine"])]


@pytest.mark.parametrize(("method", "metric"), CASES)
def test_the_tree_is_that_of_scipy_on_x86(method, metric):
    with np.load(FILE) as kept:
        tree = covey.agglomerate(kept["X"], method, metric=metric, ties="scipy")
        assert_array_equal(tree.linkage_matrix, kept[f"{method} {metric}"])


if __name__ == "__main__":
    from scipy.cluster.hierarchy import linkage

    X = np.random.default_rng(0).integers(1, 6, (200, 5)) / 10
    np.savez_compressed(FILE, X=X, **{" ".join(case): linkage(X, *case) for case in CASES})
