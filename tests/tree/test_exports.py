"""Trees and clusters for R and iTOL, and the table of merges."""

import io
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import Dendrogram
from covey._utils.colours import as_hex, palette

from samples import AWKWARD_TEXTS, METHODS, blobs, deep_chain, tied

X = pd.DataFrame(blobs(len(AWKWARD_TEXTS), 3), AWKWARD_TEXTS)
IN_R = """
library(jsonlite)
for (h in read_json("trees.json", simplifyVector = TRUE, simplifyDataFrame = FALSE)) {
  class(h) <- "hclust"
  pdf(NULL); plot(h, labels = FALSE); dev.off()
  own <- hclust(dist(matrix(sin((1:60)^2), 20, dimnames = list(letters[1:20]))), "average")
  answers <- list(
    cuts = unname(t(cutree(h, k = seq_along(h$order)))), order = order.dendrogram(as.dendrogram(h)),
    labels = h$labels, own = unclass(own)[1:4], own_cut = unname(cutree(own, 4))
  )
  cat(toJSON(answers, digits = NA), "\\n", file = "answers.json", append = TRUE)
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_cuts_the_tree_alike(tmp_path):
    if subprocess.run(["Rscript", "-e", "library(jsonlite)"], capture_output=True).returncode:
        pytest.skip("R lacks jsonlite")
    trees = [covey.agglomerate(X, method) for method in METHODS]
    trees += [covey.agglomerate(tied(40, 2)), trees[0].optimally_ordered()]
    (tmp_path / "trees.json").write_text(json.dumps([tree.to_hclust() for tree in trees]))
    (tmp_path / "check.R").write_text(IN_R)
    subprocess.run(["env", "LC_ALL=C.UTF-8", "Rscript", "check.R"], cwd=tmp_path, check=True)
    lines = (tmp_path / "answers.json").read_bytes().splitlines()
    for tree, answers in zip(trees, map(json.loads, lines), strict=True):
        cuts = [tree.cut(n_clusters=k).labels + 1 for k in range(1, tree.n_leaves + 1)]
        assert_array_equal(answers["cuts"], cuts)
        assert_array_equal(answers["order"], tree.leaves + 1)
        assert answers["labels"] == ({} if tree.names is None else AWKWARD_TEXTS)
    theirs = Dendrogram.from_hclust(answers["own"])
    assert_array_equal(theirs.cut(n_clusters=4).labels + 1, answers["own_cut"])
    assert theirs.to_hclust() == answers["own"]
    ours = covey.agglomerate(np.sin(np.arange(1, 61) ** 2).reshape(3, 20).T, "average")
    assert_allclose(theirs.cophenetic(), ours.cophenetic())


@pytest.mark.parametrize(
    "tree", [covey.agglomerate(X, "centroid"), deep_chain(5000), covey.agglomerate([[1]])]
)
def test_hclust_there_and_back(tree):
    parts = json.loads(json.dumps(tree.to_hclust(), allow_nan=False))
    for back in (Dendrogram.from_hclust(parts), Dendrogram.from_hclust(**parts)):
        assert_array_equal(back.linkage_matrix, tree.linkage_matrix)
        assert_array_equal(back.names, tree.names)


def test_from_hclust_keeps_the_order_and_takes_points():
    tree = covey.agglomerate(X, "average")
    parts, order = tree.to_hclust(), tree.optimally_ordered().leaves
    back = Dendrogram.from_hclust(parts | {"order": order + 1}, X=X[::-1], method="average")
    assert_array_equal(back.leaves, order)
    assert_array_equal(back.cut(n_clusters=4).predict(X), tree.cut(n_clusters=4).labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"height": None}, "a merge and a height"),
        ({"height": [1]}, "a row for each of 1 heights"),
        ({"merge": [[0, 1], [2, 3]]}, "from -1 to -3"),
        ({"merge": [[-1, 2], [-2, -3]]}, "earlier merges"),
        ({"merge": [[-1, -2], [-1, 1]]}, "row 1 of merge"),
        ({"merge": [[-1.5, -2], [-3, 1]]}, "row 0 of merge"),
        ({"order": [0, 1, 2]}, "1 to 3, each once"),
        ({"order": [1, 3, 2]}, "branches cross"),
        ({"labels": ["a"]}, "names has 1 rows"),
    ],
)
def test_a_bad_hclust(change, message):
    with pytest.raises(ValueError, match=message):
        Dendrogram.from_hclust({"merge": [[-1, -2], [-3, 1]], "height": [1, 2]} | change)


def test_an_infinite_height_must_be_the_highest():
    with pytest.raises(ValueError, match="infinite_height must be"):
        covey.agglomerate([[0], [2], [9]], max_height=3).to_hclust(infinite_height=1)


def strip_in(path):
    head, separator, *lines = path.read_bytes().decode().split("\n")[:-1]
    assert head == "DATASET_COLORSTRIP"
    sign = {"SEPARATOR TAB": "\t", "SEPARATOR COMMA": ",", "SEPARATOR SPACE": " "}[separator]
    lines, start = [line.split(sign) for line in lines], lines.index("DATA")
    return {line[0]: line[1:] for line in lines[:start]}, lines[start + 1 :]


@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["names", "numbers"])
def test_itol_names_the_leaves_as_newick_does(table, tmp_path):
    tree = covey.agglomerate(table)
    cut = tree.cut(n_clusters=8, min_size=2)
    cut.to_itol(tmp_path / "strip.txt")
    settings, lines = strip_in(tmp_path / "strip.txt")
    names, colours, labels = np.array(lines).T
    leaves = Phylo.read(io.StringIO(tree.to_newick().replace("''", "`")), "newick").get_terminals()
    assert list(names[tree.leaves]) == [leaf.name.replace("`", "'") for leaf in leaves]
    assert list(colours) == as_hex(palette(cut.n_clusters)[cut.labels])
    assert list(labels) == [str(k) if k >= 0 else "unassigned" for k in cut.labels]
    legend = zip(settings["LEGEND_LABELS"], settings["LEGEND_COLORS"], strict=True)
    assert dict(legend) == dict(zip(labels, colours, strict=True))
    assert settings["LEGEND_SHAPES"] == ["1"] * (cut.n_clusters + 1)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a", "a"], "several rows"), (["#1", "b"], "a comment"), (["a\tb", "c, d"], "all three")],
)
def test_names_that_itol_would_misread(names, message, tmp_path):
    groups = covey.Clustering.from_labels(pd.Series(["x\ty", "z"], names))
    with pytest.raises(ValueError, match=f"{message}; assign other names"):
        groups.to_itol(tmp_path / "strip.txt")
    groups.names = ["a", "b"]
    groups.to_itol(tmp_path / "strip.txt")
    assert [line[::2] for line in strip_in(tmp_path / "strip.txt")[1]] == [["a", "x_y"], ["b", "z"]]


def test_the_table_of_merges():
    index = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1), ("b", 2)])
    points = pd.DataFrame([[0], [1], [5], [20]], index)
    merges = covey.agglomerate(points, "complete").to_frame()
    assert merges.to_dict("index") == {
        "merge 0": {"left": ("a", 1), "right": ("a", 2), "height": 1, "size": 2},
        "merge 1": {"left": ("b", 1), "right": "merge 0", "height": 5, "size": 3},
        "merge 2": {"left": ("b", 2), "right": "merge 1", "height": 20, "size": 4},
    }
    assert covey.agglomerate(points, "complete", max_height=6).to_frame().equals(merges[:2])
    assert covey.agglomerate([[0]]).to_frame().shape == (0, 4)
