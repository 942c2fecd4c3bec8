import numpy as np
import pytest
from numpy.testing import assert_array_equal

from covey._utils.graph import Graph


def edges_of(graph):
    return sorted(zip(graph.rows, graph.columns, graph.distances, strict=True))


@pytest.fixture
def graph():
    columns, distances = [[2, 1], [0, -1], [-1, -1]], [[0.0, 5], [3, np.inf], [np.inf, np.inf]]
    return Graph.of_lists(np.array(columns), np.array(distances), 3)


def test_lists_lose_their_lacks(graph):
    assert edges_of(graph) == [(0, 1, 5), (0, 2, 0), (1, 0, 3)]
    assert edges_of(graph.where(graph.distances < 4)) == [(0, 2, 0), (1, 0, 3)]


def test_both_ways_keeps_the_shorter_edge(graph):
    assert edges_of(graph.both_ways()) == [(0, 1, 3), (0, 2, 0), (1, 0, 3), (2, 0, 0)]


def test_an_undirected_graph_has_each_pair_once_in_order_with_its_first_length():
    rows, columns = np.array([[4, 1, 2, 0, 3, 0], [1, 4, 2, 5, 1, 5]])
    graph = Graph.of_pairs(rows, columns, np.arange(6.0), 7)
    assert list(zip(graph.rows, graph.columns, graph.distances, strict=True)) == [
        (0, 5, 3),
        (1, 3, 4),
        (1, 4, 0),
    ]
    assert_array_equal(graph.degrees, [1, 2, 0, 1, 1, 1, 0])
    assert_array_equal(graph.components(), [0, 1, 2, 1, 1, 0, 6])
    assert edges_of(graph.renamed(np.array([0, 2, 0, 3, 3, 1, 0]), 4).among(2, 4)) == [(0, 1, 4)]


def test_nearest_among_names_columns_by_their_place(graph):
    nearest, distances = graph.nearest_among(np.array([1, 2]), 1)
    assert_array_equal(nearest, [[1], [-1], [-1]])
    assert_array_equal(distances, [[0], [np.inf], [np.inf]])


@pytest.mark.parametrize(
    ("starts", "columns", "message"),
    [
        ([1, 2], [0, 0], "starts must rise"),
        ([0, 3], [0, 0], "starts must rise"),
        ([0, 3, 2], [0, 0], "starts must rise"),
        ([0, 2], [0.0, 0.0], "starts must rise"),
        ([0, 2], [0, 2], "beyond its columns"),
        ([0, 2], [0, -1], "beyond its columns"),
    ],
)
def test_no_unsound_graph_exists(starts, columns, message):
    with pytest.raises(ValueError, match=message):
        Graph(np.array(starts), np.array(columns), np.ones(2), 2)
