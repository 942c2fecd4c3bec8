"""Import, export, cophenetic distances and leaf order."""

import io
import itertools
import pickle
import re

import numpy as np
import pytest
from Bio import Phylo
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey
from covey import Dendrogram

from reference.explaining import leaf_sets
from samples import METHODS, blobs, deep_chain, run_python, tied


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [3, 64, 700])
def test_against_scipy(method, n):
    X = blobs(n, 3)
    tree, condensed = covey.agglomerate(X, method), covey.pdist(X)
    correlation, heights = hierarchy.cophenet(tree.linkage_matrix, condensed)
    assert_array_equal(tree.leaves, hierarchy.leaves_list(tree.linkage_matrix))
    assert_array_equal(tree.cophenetic(), heights)
    assert tree.cophenetic_correlation() == pytest.approx(correlation, rel=1e-11)
    bare = Dendrogram.from_linkage(tree.linkage_matrix)
    assert bare.cophenetic_correlation(distances=condensed) == pytest.approx(correlation, rel=1e-11)
    with pytest.raises(ValueError, match="pass distances="):
        bare.cophenetic_correlation()


def test_an_undefined_correlation_is_an_error():
    for tree in (
        covey.agglomerate(np.eye(4), "single"),
        covey.agglomerate(blobs(9, 2), connectivity=np.eye(9, k=2)),
    ):
        with pytest.raises(ValueError, match="undefined"):
            tree.cophenetic_correlation()


def length(order, D):
    return D[order[:-1], order[1:]].sum()


def all_orders(Z):
    orders = [[[leaf]] for leaf in range(len(Z) + 1)]
    for a, b in Z[:, :2].astype(int):
        pairs = list(itertools.product(orders[a], orders[b]))
        orders.append([x + y for x, y in pairs] + [y + x for x, y in pairs])
    return orders[-1]


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
@pytest.mark.parametrize("n", range(1, 13))
@pytest.mark.parametrize("make", [blobs, tied])
def test_leaf_order_equals_brute_force(method, n, make):
    X = make(n, 3, seed=n)
    tree, D = covey.agglomerate(X, method), covey.distance_matrix(X)
    ordered = tree.optimally_ordered()
    best = min(length(np.array(order), D) for order in all_orders(tree.linkage_matrix))
    assert length(ordered.leaves, D) == pytest.approx(best)
    assert_array_equal(ordered.cophenetic(), tree.cophenetic())


def test_leaf_order_on_larger_trees(rng):
    x = rng.random(600)  # on a line the best order is the sorted one, which these trees allow
    leaves = covey.agglomerate(x[:, None]).optimally_ordered(n_jobs=7).leaves
    assert np.abs(np.diff(x[leaves])).sum() == pytest.approx(np.ptp(x))
    X = blobs(400, 5)
    D, condensed = covey.distance_matrix(X), covey.pdist(X)
    ours, theirs = (
        length(hierarchy.leaves_list(linkage(condensed, "ward", optimal_ordering=True)), D)
        for linkage in (covey.linkage, hierarchy.linkage)
    )
    assert ours <= theirs


def test_leaf_order_where_scipys_is_not_optimal():
    X = [[14, 16], [2, 3], [9, 11], [15, 7]]
    leaves = hierarchy.leaves_list(covey.linkage(X, "average", optimal_ordering=True))
    assert length(leaves, covey.distance_matrix(X)) == pytest.approx(26.76, abs=0.005)


def test_newick_reads_back_in_biopython():
    names = [
        "plain",
        "two words",
        "it's",
        'say "x"',
        "a,b",
        "(c)",
        "[d]",
        "$e$",
        "f_g",
        "h:1;",
        "é",
    ]
    X = blobs(len(names), 2)
    tree = Dendrogram.from_linkage(covey.linkage(X, "average"), names=names)
    parsed = Phylo.read(io.StringIO(tree.to_newick()), "newick")
    leaves = {leaf.name: leaf for leaf in parsed.get_terminals()}
    assert list(leaves) == [names[row] for row in tree.leaves]
    paths = [parsed.distance(leaves[a], leaves[b]) for a, b in itertools.combinations(names, 2)]
    assert_allclose(paths, 2 * tree.cophenetic(), rtol=1e-14)


def test_newick_of_merges_that_never_happen_and_of_one_point():
    tree = covey.agglomerate([[0], [10], [99]], "single", max_height=20)
    assert tree.to_newick() == "(2,(0:10.0,1:10.0));"
    apart = covey.agglomerate([[0], [1], [50], [99], [101]], "single", max_height=20)
    assert sorted(re.findall(r"\(\d[^()]*\)|\d+", apart.to_newick()[1:-2])) == [
        "(0:1.0,1:1.0)",
        "(3:2.0,4:2.0)",
        "2",
    ]
    assert apart.to_newick().count("(") == 3
    assert tree.to_newick(infinite_height=30) == "(2:30.0,(0:10.0,1:10.0):20.0);"
    assert covey.agglomerate([[0]]).to_newick() == "0;"


def test_halved_newick_has_cophenetic_paths_and_support():
    tree = covey.agglomerate(blobs(9, 30, centres=3), "average")
    support, pairs = tree.support(40), itertools.combinations(map(str, range(9)), 2)
    read = Phylo.read(io.StringIO(tree.to_newick(halve=True, support=support)), "newick")
    assert_allclose([read.distance(*pair) for pair in pairs], tree.cophenetic())
    for leaves, share in zip(leaf_sets(tree.linkage_matrix), support.share, strict=True):
        assert read.common_ancestor(list(map(str, leaves))).confidence == share


def test_newick_takes_a_number_for_each_merge():
    tree = covey.agglomerate([[0], [1], [5]], "single")
    assert tree.to_newick(support=[95, np.nan]) == "(2:4.0,(0:1.0,1:1.0)95:3.0);"
    with pytest.raises(ValueError, match="support must have a value for each of 2 merges"):
        tree.to_newick(support=[1])


def test_a_chain_100_000_deep():
    tree = pickle.loads(pickle.dumps(deep_chain(100_000)))
    assert_array_equal(tree.leaves[:3], [99_999, 99_998, 99_997])
    assert_array_equal(tree.cut(n_clusters=3).sizes, [99_998, 1, 1])
    assert tree.cut(height=2).n_clusters == 99_998
    assert tree.cut(branch_length=2).n_clusters == 99_998
    assert tree.cut_dynamic(method="tree").n_clusters == 1
    assert tree.to_newick().count("(") == 99_999


@pytest.mark.parametrize(
    ("Z", "message"),
    [
        ([[0, 1, 1]], "shape"),
        ([[0, 2, 1, 2]], "not yet a cluster"),
        ([[-1, 1, 1, 2]], "not yet a cluster"),
        ([[0.5, 1, 1, 2]], "not yet a cluster"),
        ([[np.nan, 1, 1, 2]], "not yet a cluster"),
        ([[0, 1, 1, 2], [1, 2, 1, 2]], "row 1.*second time"),
        ([[0, 1, -1, 2]], "height"),
        ([[0, 1, np.nan, 2]], "height"),
        ([[0, 1, 1, 3]], "count"),
    ],
)
def test_from_linkage_validates(Z, message):
    with pytest.raises(ValueError, match=message):
        Dendrogram.from_linkage(Z)


def test_from_linkage_checks_the_lengths():
    for options in ({"X": [[0]]}, {"names": "abc"}):
        with pytest.raises(ValueError, match="2 leaves"):
            Dendrogram.from_linkage([[0, 1, 1, 2]], **options)


def test_condensed_indices_pass_two_to_the_31st():
    """Untouched pages of zeros cost no memory, so only the last cells, past 2^31, are real."""
    code = """
        import mmap, numpy as np
        from covey._utils.thread_pool import ThreadPool
        from covey._distance.pairwise import fill
        from covey._distance.scans import MatrixDistances
        from covey._distance.pairwise import SubsetDistances
        n = 66_000
        condensed = np.frombuffer(mmap.mmap(-1, 4 * (n * (n - 1) // 2)), np.float32)
        condensed[-3:] = 1, 2, 3
        last = np.arange(n - 3, n)
        pairs = SubsetDistances(MatrixDistances(condensed, n, symmetric=True), last, last)
        print(len(condensed) > 2**31, fill(pairs, np.empty((3, 3)), ThreadPool()).tolist())
    """
    assert run_python(code).stdout == "True [[0.0, 1.0, 2.0], [1.0, 0.0, 3.0], [2.0, 3.0, 0.0]]\n"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\u2028"])
def test_a_line_break_in_a_name_is_written_as_a_space(line_break):
    names = [f"a;{line_break}b", f"c{line_break}d"]
    text = covey.Dendrogram.from_linkage([[0, 1, 1, 2]], names=names).to_newick()
    leaves = Phylo.read(io.StringIO(text), "newick").get_terminals()
    assert [leaf.name for leaf in leaves] == ["a; b", "c d"]
