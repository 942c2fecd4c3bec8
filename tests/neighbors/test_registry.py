"""A new index is one class and one line of the registry, and then serves every call."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey._distance.metrics.table import SQUARED
from covey._linkage import plan
from covey._neighbors import registry
from covey._neighbors.index import NeighborIndex
from covey._utils.graph import Graph
from covey._utils.vectors import widened

from samples import METHODS, blobs

CALLS = Counter()


class SlabIndex(NeighborIndex):
    """A query measures the points whose first column alone does not rule them out."""

    @classmethod
    def suits(cls, dataset, pool, budget):
        coordinates = dataset.coordinates()
        return coordinates is not None and coordinates.formula.term is SQUARED

    def _bounds(self, row):
        points, queries, formula = self.dataset.coordinates()
        firsts = widened(points)[:, 0]
        own = firsts[row] if queries is None else widened(queries)[row, 0]
        bounds = formula.finish((firsts - own) ** 2) * (1 - 1e-9)
        if (centres := self.dataset.centre_table) is not None:
            lightness = centres.lightness[row] if queries is None else 0.5
            bounds = bounds / (lightness + centres.lightness) + centres.spread
        if queries is None:
            bounds[row] = np.inf
        return bounds

    def _measured(self, row, points):
        return self.dataset.pairs().at(np.full(len(points), row), points, self.pool)

    def nearest(self, k, rows=None, labels=None):
        CALLS["centres" if self.dataset.centre_table else "points"] += 1
        rows = range(self.dataset.shape[0]) if rows is None else rows
        found, distances = np.full((len(rows), k), -1), np.full((len(rows), k), np.inf)
        for at, row in enumerate(rows):
            bounds = self._bounds(row)
            if labels is not None:
                bounds[labels == labels[row]] = np.inf
            first = np.argsort(bounds)[: min(k, np.isfinite(bounds).sum())]
            slab = np.flatnonzero(bounds <= self._measured(row, first).max(initial=-1))
            values = self._measured(row, slab)
            best = np.argsort(values, kind="stable")[:k]
            found[at, : len(best)], distances[at, : len(best)] = slab[best], values[best]
        return found, distances

    def within(self, radius, budget, once=False):
        CALLS["within"] += 1
        graph = Graph.of_lists(*self.nearest(self.dataset.shape[1]), self.dataset.shape[1])
        return graph.where(graph.distances <= radius)

    def update(self, kept, absorbed):
        CALLS["update"] += 1


X, NEW = blobs(620, 3)[:560], blobs(620, 3)[560:]


@pytest.fixture(params=[False, True], ids=["one at a time", "batched"])
def register(request, monkeypatch):
    CALLS.clear()
    monkeypatch.setattr(SlabIndex, "is_batched", request.param)
    return lambda: monkeypatch.setattr(registry, "INDEXES", [SlabIndex, *registry.INDEXES])


@pytest.mark.parametrize("options", [{"k": 5}, {"radius": 0.5}], ids=str)
def test_graphs(options, register):
    expected = covey.proximity_graph(X, **options).toarray()
    register()
    assert_array_equal(covey.proximity_graph(X, **options).toarray(), expected)
    assert CALLS["points" if "k" in options else "within"] == 1


@pytest.mark.parametrize("ties", ["any", "scipy"])
@pytest.mark.parametrize(
    ("method", "metric"),
    [*((m, "euclidean") for m in METHODS), ("average", "cosine"), ("weighted", "cosine")],
)
def test_trees(method, metric, ties, register):
    expected = covey.agglomerate(X, method, metric=metric, algorithm="matrix").linkage_matrix
    register()
    ties = "any" if method in ("centroid", "median") else ties
    tree = covey.agglomerate(X, method, metric=metric, algorithm="low_memory", ties=ties)
    assert_allclose(tree.linkage_matrix, expected, rtol=1e-9)
    has_centres = metric == "cosine" or method in ("ward", "centroid", "median")
    assert CALLS["centres" if has_centres else "points"]
    assert CALLS["update"] == has_centres * (len(X) - 1)


def test_a_threshold(register, monkeypatch):
    expected = covey.agglomerate(X, "complete", max_height=0.2).linkage_matrix
    register()
    monkeypatch.setattr(plan, "choose_engine", lambda *_: plan.Engine.CLOSE_PAIRS)
    monkeypatch.setattr(plan, "_CLOSE_SHARE", 0.1)
    assert_allclose(covey.agglomerate(X, "complete", max_height=0.2).linkage_matrix, expected)
    assert CALLS["within"] == 1


@pytest.mark.parametrize(("predict", "searched"), [("nearest", "points"), ("linkage", "centres")])
def test_predict(predict, searched, register):
    first, cut = (covey.agglomerate(X).cut(n_clusters=40, predict=predict) for _ in range(2))
    expected = first.predict(NEW)
    register()
    assert_array_equal(cut.predict(NEW), expected)
    assert {searched: 1} == CALLS


@pytest.mark.parametrize("method", METHODS)
def test_brute_force_alone_serves_every_method(method, monkeypatch):
    expected = covey.linkage(X, method)
    monkeypatch.setattr(registry, "INDEXES", [NeighborIndex])
    assert_allclose(
        covey.agglomerate(X, method, algorithm="low_memory").linkage_matrix, expected, rtol=1e-9
    )
