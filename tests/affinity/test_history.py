"""Each iteration's exemplars and net similarity."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import covey

from reference import affinity as reference
from samples import blobs

X = blobs(40, 2)
S = -covey.distance_matrix(X, "sqeuclidean")


@pytest.mark.parametrize("algorithm", ["matrix", "low_memory"])
@pytest.mark.parametrize("weights", [None, 1.0 + np.arange(40) % 3])
def test_it_follows_the_textbook(algorithm, weights):
    options = {"preference": -30, "weights": weights, "damping": 0.7, "algorithm": algorithm}
    history = (result := covey.affinity_propagation(X, history=True, **options)).history
    assert len(history.exemplars) == result.n_iter
    course = reference.messages(reference.with_diagonal(S, -30, weights), 0.7)
    for rows, net, (r, a) in zip(history.exemplars, history.net_similarity, course, strict=False):
        assert_array_equal(rows, np.flatnonzero(np.diag(r + a) > 0))
        assert_allclose(
            net, reference.net_similarity(S, -30, rows, weights) if len(rows) else np.nan
        )
    assert len(set(history.n_clusters)) > 2


@pytest.mark.parametrize(
    "options",
    [
        {"X": X, "n_clusters": 7},
        {"X": np.repeat(X, 4, axis=0)},
        {"distances": covey.proximity_graph(X, k=8)},
    ],
    ids=["a search", "copies", "a graph"],
)
def test_it_is_of_the_run_that_gave_the_result_and_changes_nothing(options, tmp_path):
    plain = covey.affinity_propagation(**options)
    covey.affinity_propagation(**options, history=True).save(tmp_path / "result.npz")
    result = covey.load(tmp_path / "result.npz")
    assert plain.history is None
    assert_array_equal(result.labels, plain.labels)
    assert len(result.history.net_similarity) == result.n_iter == plain.n_iter
    again = options | {"n_clusters": None, "preference": result.preference, "history": True}
    assert_equal(result.history.exemplars, covey.affinity_propagation(**again).history.exemplars)
    if "n_clusters" not in options:
        assert sorted(result.labels[result.history.exemplars[-1]]) == [*range(result.n_clusters)]
        assert result.history.net_similarity[-1] <= result.net_similarity


def test_its_picture():
    result = covey.affinity_propagation(X, history=True)
    ax = covey.plot.convergence(result)
    ax.figure.canvas.draw()
    assert_array_equal(ax.lines[0].get_ydata(), result.history.net_similarity)
    assert_array_equal(ax.lines[0].get_xdata(), np.arange(result.n_iter) + 1)
    assert_array_equal(ax.child_axes[0].lines[0].get_ydata(), result.history.n_clusters)
    assert ax.lines[1].get_ydata()[0] == result.net_similarity
    plt.close(ax.figure)
