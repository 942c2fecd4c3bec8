"""Pickle and save every kind of result with the installed covey, beside its answers.

    python tests/released/make.py tests/released/4a2c954

Run it once for each release and each format version, on a build that writes it. A folder is never
written again.
"""

import json
import math
import pickle
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from uuid import UUID

import dask
import dask.array as da
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import distance

import covey
from covey.estimators import AffinityPropagation, AgglomerativeClustering, Birch

# Three loose groups with no tied distances, by a formula, as NumPy's generators may change.
STEPS = np.arange(1.0, 25)[:, None]
X = np.sin(STEPS**2 * [0.37, 0.61, 0.83]) + 6 * np.eye(3)[np.arange(24) % 3] + 2
FRAME = pd.DataFrame(X, index=[f"row {i}" for i in range(24)], columns=["a", "b", "c"])
NEW = FRAME[:9] * 0.9 + 0.3
WEIGHTS = 1.0 + np.arange(24) % 4
D, NEW_D = distance.cdist(X, X), distance.cdist(NEW, X)
CHAIN = sparse.eye(24, k=1)


def of_tree(tree, distances=None):
    return {
        "repr": repr(tree),
        "linkage_matrix": tree.linkage_matrix,
        "names": tree.names,
        "newick": tree.to_newick(),
        "cut": tree.cut(n_clusters=4).labels,
        "dynamic": tree.cut_dynamic(min_size=3, distances=distances).labels,
        "silhouette": tree.score_cuts([4, 5], distances=distances).silhouette,
        "ordered": tree.optimally_ordered(distances=distances).linkage_matrix[:, 2],
    }


def of_stopped_tree(tree):
    """Up to format 6 it also had a dynamic cut, and drew its top at this height by default."""
    heights = tree.linkage_matrix[:, 2]
    return {
        "repr": repr(tree),
        "linkage_matrix": tree.linkage_matrix,
        "names": tree.names,
        "newick": tree.to_newick(infinite_height=1.1 * heights[heights < np.inf].max()),
        "cut": tree.cut(n_clusters=4).labels,
        "silhouette": tree.score_cuts([4, 5]).silhouette,
        "ordered": tree.optimally_ordered().linkage_matrix[:, 2],
    }


def of_tree_with_points(tree):
    return of_tree(tree) | {
        "predict": tree.cut(n_clusters=4).predict(NEW[["c", "a", "b"]]),
        "correlation": tree.cophenetic_correlation(),
    }


def reading(*attributes, **calls):
    """The answers that are these attributes, and the results of these calls on the object."""
    return lambda item: (
        {name: getattr(item, name) for name in attributes}
        | {name: call(item) for name, call in calls.items()}
    )


def of_clustering(*attributes, new=NEW, **calls):
    return reading(
        *("labels", "n_clusters", "sizes", "names", *attributes),
        members=lambda result: result.members(1),
        predict=lambda result: result.predict(new),
        repr=repr,
        **calls,
    )


def tree_cases():
    gaps = FRAME.mask(np.eye(24, 3, dtype=bool))
    with_points = {
        "small": lambda: covey.agglomerate(FRAME),
        "weighted": lambda: covey.agglomerate(FRAME, "centroid", weights=WEIGHTS),
        "mahalanobis": lambda: covey.agglomerate(FRAME, metric="mahalanobis"),
        "cosine": lambda: covey.agglomerate(FRAME, "average", metric="cosine"),
        "function": lambda: covey.agglomerate(FRAME, "single", metric=distance.cityblock),
        "gaps": lambda: covey.agglomerate(
            gaps, "complete", metric=covey.Metric("minkowski", p=3, w=[1, 2, 3], missing="pairwise")
        ),
        "wrapped": lambda: covey.Dendrogram.from_linkage(
            covey.linkage(X, "median"), X=FRAME, method="median"
        ),
    }
    for name, build in with_points.items():
        yield f"tree_{name}", build, of_tree_with_points
    yield "tree_matrix", lambda: covey.agglomerate(distances=D), lambda tree: of_tree(tree, D)
    yield "tree_stopped", lambda: covey.agglomerate(X, "average", max_height=4), of_stopped_tree
    yield "tree_flexible", lambda: covey.agglomerate(X, covey.LanceWilliams.flexible(0)), of_tree

    for method in ("single", "complete", "weighted", "ward"):
        yield (
            f"cut_{method}",
            lambda method=method: covey.agglomerate(FRAME, method).cut(n_clusters=5, min_size=3),
            of_clustering("height"),
        )
    yield (
        "cut_matrix",
        lambda: covey.agglomerate(distances=D).cut(n_clusters=3),
        reading("labels", "height"),
    )


def affinity_cases():
    about = "exemplars", "net_similarity", "preference", "n_iter", "converged", "criterion"
    run = covey.affinity_propagation
    yield "affinity_points", lambda: run(FRAME, keep_messages=True), of_clustering(*about)
    yield (
        "affinity_damped",
        lambda: run(FRAME, damping=0.6, raise_damping=True),
        of_clustering(*about, "damping"),
    )
    yield "affinity_matrix", lambda: run(distances=D), of_clustering(*about, new=NEW_D)
    yield (
        "affinity_sparse",
        lambda: run(similarities=sparse.csr_array(-D)),
        of_clustering(*about, new=sparse.csr_array(-NEW_D)),
    )


def birch_cases():
    def summary():
        return covey.CFTree(max_entries=8, outlier_fraction=0.3).insert(FRAME, WEIGHTS)

    of_centres = of_clustering(
        *("centers", "radii", "weights", "entry_labels"),
        scores=lambda result: result.outlier_score(NEW),
        refined=lambda result: result.refine(NEW).centers,
        newick=lambda result: result.dendrogram.to_newick(),
    )
    yield "birch_small", lambda: covey.birch(FRAME, 3), of_centres
    yield "birch", lambda: covey.birch(FRAME, 3, max_entries=9, outlier_factor=1.2), of_centres
    yield (
        "birch_cosine",
        lambda: covey.birch(FRAME, 3, metric="cosine", max_entries=9),
        lambda result: of_centres(result) | {"medoids": result.medoids(X=FRAME)},
    )
    yield (
        "birch_unlabelled",
        lambda: summary().cluster(3, method="average"),
        reading("centers", "entry_labels", predict=lambda result: result.predict(NEW), repr=repr),
    )
    yield (
        "birch_lazy",
        lambda: covey.distributed.birch(da.from_array(X, chunks=(12, 3)), 3),
        of_centres,
    )
    yield (
        "cf_tree",
        summary,
        reading(
            *("n_seen", "total_weight", "threshold"),
            centroids=lambda tree: tree.features.centroids,
            later=lambda tree: tree.insert(NEW).cluster(3).centers,
        ),
    )
    yield (
        "features",
        lambda: summary().features,
        reading("weights", "centroids", "radii", first=lambda features: features[0].square_sum),
    )
    yield (
        "feature",
        lambda: covey.ClusteringFeature.from_points(X),
        reading("n", "centroid", "square_sum", "radius", twice=lambda one: (one + one).diameter),
    )


def predicted_if_it_can(model):
    """From format 7 on, an estimator's pickle has no rows to predict by."""
    with suppress(ValueError):
        return model.clustering_.predict(NEW)


def estimator_cases():
    of_linkage = reading(
        *("labels_", "children_", "distances_", "n_clusters_", "n_leaves_"),
        newick=lambda model: model.dendrogram_.to_newick(),
        cut=lambda model: model.dendrogram_.cut(n_clusters=4).labels,
        refit=lambda model: model.fit_predict(D if model.metric == "precomputed" else FRAME),
    )
    yield (
        "estimator_linkage",
        lambda: AgglomerativeClustering(3, connectivity=CHAIN, compute_distances=True).fit(FRAME),
        of_linkage,
    )
    options = {"metric": "precomputed", "linkage": "average", "distance_threshold": 4}
    yield "estimator_threshold", lambda: AgglomerativeClustering(None, **options).fit(D), of_linkage

    def stopped():
        with patch("covey.estimators._agglomerative._WHOLE_TREE_ROWS", 0):
            return AgglomerativeClustering(None, distance_threshold=4).fit(FRAME)

    yield (
        "estimator_stopped",
        stopped,
        reading(
            *("labels_", "children_", "distances_"),
            predict=predicted_if_it_can,
        ),
    )

    yield (
        "estimator_features",
        lambda: covey.estimators.FeatureAgglomeration(pooling_func=np.max, n_jobs=1).fit(FRAME),
        reading(
            *("labels_", "children_", "n_jobs"),
            transform=lambda model: model.transform(NEW),
            names=lambda model: model.get_feature_names_out(),
        ),
    )

    about = "labels_", "cluster_centers_indices_", "n_iter_", "affinity_matrix_"
    yield (
        "estimator_affinity",
        lambda: AffinityPropagation().fit(FRAME, sample_weight=WEIGHTS - 1),
        reading(*about, "cluster_centers_", predict=lambda model: model.predict(NEW), repr=repr),
    )
    yield (
        "estimator_affinity_matrix",
        lambda: AffinityPropagation(affinity="precomputed").fit(-D, sample_weight=WEIGHTS - 1),
        reading(*about, predict=lambda model: model.predict(-NEW_D)),
    )
    yield (
        "estimator_birch",
        lambda: Birch(threshold=0.8).fit(FRAME),
        reading(
            *("labels_", "subcluster_centers_", "subcluster_labels_"),
            predict=lambda model: model.predict(NEW),
            transform=lambda model: model.transform(NEW),
            root=lambda model: model.root_.centroids_,
            later=lambda model: model.partial_fit(NEW).labels_,
            repr=repr,
        ),
    )


def other_cases():
    yield (
        "scatter",
        lambda: covey.scatter(FRAME, np.arange(24) % 3, weights=WEIGHTS),
        reading(
            *("total", "within", "between", "per_cluster", "labels", "sizes", "means", "columns"),
            covariance=lambda result: result.covariance(),
        ),
    )
    yield (
        "metric",
        lambda: covey.Metric("minkowski", p=3),
        reading("name", distances=lambda metric: covey.pdist(NEW, metric)),
    )
    yield (
        "method",
        lambda: covey.LanceWilliams.flexible(-0.25),
        reading("squared", linkage=lambda method: covey.linkage(X, method)),
    )


def kind_cases():
    def cut_of(X, metric, method="average"):
        return lambda: covey.agglomerate(X, method, metric=metric).cut(n_clusters=3)

    words, bits = sparse.csr_array(np.maximum(X - 2.5, 0)), np.packbits(np.sin(X @ X.T) > 0, axis=1)
    mixed = FRAME.assign(
        a=pd.Categorical.from_codes(np.arange(24) % 3, ["low", "mid", "high"], ordered=True),
        b=pd.to_datetime(X[:, 1].round(3), unit="D"),
        d=["x", "y", None, "z"] * 6,
    )
    yield "kind_sparse", cut_of(words, "chord", "ward"), of_clustering(new=words[:9] * 0.9)
    yield "kind_bits", lambda: cut_of(covey.Bits(bits), "dice")(), of_clustering(new=np.eye(24)[:9])
    yield (
        "kind_places",
        cut_of(X[:, :2], "great_circle"),
        of_clustering(new=NEW[["a", "b"]].to_numpy()),
    )
    yield "kind_mixed", cut_of(mixed, "gower"), of_clustering(new=mixed[3:12].assign(d="w"))
    yield (
        "kind_objects",
        cut_of(pd.Series(map(tuple, X)), math.dist),
        of_clustering(new=X[:9].tolist()),
    )
    yield (
        "bits",
        lambda: covey.Bits(bits, 21, names=FRAME.index),
        reading("shape", "names", table=np.asarray),
    )


def cases_of_format_7():
    index = pd.MultiIndex.from_product(
        [pd.period_range("2020-01", periods=12, freq="M"), [UUID(int=1), UUID(int=2)]],
        names=["month", "id"],
    )
    letters = np.array(list("ACGT"))[(X * 7).astype(int) % 4]
    yield (
        "affinity_history",
        lambda: covey.affinity_propagation(FRAME, history=True),
        reading(
            "labels",
            counts=lambda result: result.history and result.history.n_clusters,
            last=lambda result: result.history and result.history.exemplars[-1],
            net=lambda result: result.history and result.history.net_similarity[-1],
        ),
    )
    yield (
        "history",
        lambda: covey.affinity_propagation(FRAME, history=True).history,
        reading("n_clusters", last=lambda history: history.exemplars[-1]),
    )
    yield "page", lambda: covey.Page("<!doctype html>"), reading("html")
    yield (
        "feature_of_sums",
        lambda: covey.ClusteringFeature.from_sums(5, [16, 30], 244),
        reading("n", "linear_sum", "square_sum", "radius"),
    )
    yield "points", lambda: covey.Points(X), reading(linkage=covey.linkage)
    yield (
        "bits_little",
        lambda: covey.Bits(np.packbits(X > 2.5, axis=1, bitorder="little"), 3, bitorder="little"),
        reading("bitorder", table=np.asarray),
    )
    yield (
        "cut_indexed",
        lambda: covey.agglomerate(FRAME.set_axis(index)).cut(n_clusters=3),
        reading("labels", is_same=lambda cut: cut.to_frame().index.identical(index)),
    )
    yield (
        "kind_letters",
        lambda: covey.affinity_propagation(letters, metric="hamming", n_clusters=3),
        of_clustering(new=letters[:9]),
    )
    yield (
        "kind_longitude_first",
        lambda: covey.agglomerate(
            pd.DataFrame(X[:, :2], columns=["lon", "lat"]), "average", metric="great_circle"
        ).cut(n_clusters=3),
        of_clustering("centers", new=X[:9, :2] + 0.1),
    )
    cut = covey.Clustering.from_labels(np.arange(24) // 8, FRAME, metric="seuclidean")
    yield "refined_centres", cut.refine, of_clustering("centers", "radii")
    yield (
        "refined_medoids",
        lambda: cut.refine(FRAME, metric="cityblock", outlier_factor=1.1),
        of_clustering("exemplars"),
    )
    yield "refined_matrix", lambda: cut.refine(distances=D), of_clustering(new=NEW_D)

    def of_taxonomy(new, later):
        return reading(
            "labels",
            "names",
            parents=lambda topics: topics.parents[0],
            predict=lambda topics: topics.predict(new),
            update=lambda topics: topics.update(later).labels,
        )

    wide = sparse.hstack([sparse.csr_array(np.maximum(X - 2, 0)), sparse.eye(24, 2000)]).tocsr()
    yield (
        "taxonomy",
        lambda: covey.taxonomy(FRAME, (3, 6), weights=WEIGHTS, outliers=0.1),
        of_taxonomy(NEW, NEW + 40),
    )
    yield (
        "taxonomy_sparse",
        lambda: covey.taxonomy(wide, (3, 6), metric="cosine"),
        of_taxonomy(wide[:9], wide[9:]),
    )
    yield (
        "taxonomy_level",
        lambda: covey.taxonomy(FRAME, (3, 6)).levels[0],
        of_clustering("centers"),
    )
    scores = "probabilities", "persistence", "outlier_scores"
    yield (
        "cut_persistent",
        lambda: covey.hdbscan(FRAME, 6, min_samples=4, weights=WEIGHTS),
        of_clustering(
            *scores,
            again=lambda cut: cut.tree.cut_persistent(4, method="leaf").labels,
            heights=lambda cut: cut.predict(NEW, return_distance=True)[1],
            stable=lambda cut: cut.stability(1, fraction=1),
        ),
    )
    yield "dbscan", lambda: covey.dbscan(FRAME, 1.3, min_samples=3), of_clustering("core_rows")
    yield (
        "estimator_hdbscan",
        lambda: covey.estimators.HDBSCAN(4, alpha=1.5).fit(FRAME),
        reading("labels_", "probabilities_", predict=lambda model: model.predict(NEW)),
    )
    yield (
        "estimator_dbscan",
        lambda: covey.estimators.DBSCAN(1.3, min_samples=3).fit(FRAME),
        reading("labels_", "components_", predict=lambda model: model.predict(NEW)),
    )
    yield (
        "estimator_taxonomy",
        lambda: covey.estimators.Taxonomy((3, 6)).fit(FRAME),
        reading("labels_", "probabilities_", later=lambda model: model.partial_fit(NEW).labels_),
    )


def explaining_cases():
    def explained(*attributes, **calls):
        return of_clustering(
            *("centers", *attributes),
            medoids=lambda result: result.medoids(),
            silhouettes=lambda result: result.silhouettes(),
            near=lambda result: result.predict(NEW, max_distance=1.5),
            **calls,
        )

    def tree(method="ward"):
        graph = sparse.eye(24, k=3) + sparse.eye(24, k=6) + CHAIN
        return covey.agglomerate(FRAME, method, weights=WEIGHTS, connectivity=graph)

    def without_points(cut):
        with tempfile.TemporaryDirectory() as folder:
            cut.save(Path(folder, "cut"), points=False)
            return covey.load(Path(folder, "cut"))

    of_cut = explained(
        above=lambda cut: cut.dendrogram.linkage_matrix,
        again=lambda cut: cut.stability(1, fraction=1),
    )
    yield "rule_count", lambda: tree().cut(n_clusters=4, min_size=3, count_small=False), of_cut
    yield "rule_limits", lambda: tree("median").cut(height=3, max_size=6), of_cut
    yield "rule_gap", lambda: tree().cut_longest_branch(), of_cut
    yield "rule_dynamic", lambda: tree("average").cut_dynamic(min_size=3), of_cut
    yield (
        "affinity_explained",
        lambda: covey.affinity_propagation(FRAME, weights=WEIGHTS),
        explained(),
    )
    yield (
        "labels",
        lambda: covey.Clustering.from_labels(["x", "y", "z"] * 8, FRAME, metric="seuclidean"),
        explained("classes"),
    )
    yield (
        "slim_ward",
        lambda: without_points(tree().cut(n_clusters=3, predict="linkage")),
        of_clustering("centers"),
    )
    yield (
        "slim_cosine",
        lambda: without_points(
            covey.agglomerate(FRAME, "average", metric="cosine").cut(max_size=9, predict="linkage")
        ),
        of_clustering(near=lambda cut: cut.predict(NEW, max_distance=0.01)),
    )
    yield "support", lambda: tree().support(20), reading("share", "au")
    yield (
        "comparison",
        lambda: tree().compare(covey.agglomerate(FRAME, "single")),
        reading("cophenetic_correlation", "robinson_foulds", rand=lambda c: c.adjusted_rand(5)),
    )


CASES = {
    name: (build, answers)
    for cases in (
        *(tree_cases, affinity_cases, birch_cases, estimator_cases),
        *(other_cases, kind_cases, explaining_cases, cases_of_format_7),
    )
    for name, build, answers in cases()
}
# Those that `save` can write.
SAVED = [
    name
    for name in CASES
    if name.startswith(("tree", "cut", "affinity", "birch", "kind", "rule", "labels", "slim"))
    or name.startswith(("refined", "taxonomy", "dbscan"))
    if name not in ("kind_objects", "tree_function", "birch_lazy")
]


def answers_of(name, item):
    return {key: np.asarray(value).tolist() for key, value in CASES[name][1](item).items()}


def write(folder):
    warnings.simplefilter("error")
    folder.mkdir()
    for name, (build, _) in CASES.items():
        item = build()
        (folder / f"{name}.pickle").write_bytes(pickled := pickle.dumps(item, protocol=4))
        if name in SAVED:
            item.save(folder / f"{name}.npz")
        (folder / f"{name}.json").write_text(
            json.dumps(answers_of(name, pickle.loads(pickled))) + "\n"
        )
    (folder / "dask.txt").write_text(dask.__version__)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
