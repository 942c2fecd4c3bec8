"""With no extra installed, the main job runs, and each optional feature names its extra."""

import pickle
from importlib.resources import files

import numpy as np

import covey

truth = np.arange(3000) % 3
X = np.random.default_rng(0).normal(size=(3000, 3)) + 30 * np.eye(3)[truth]
trees = [covey.agglomerate(X, method) for method in ("single", "average", "median", "ward")]
for result in (
    *(tree.cut(n_clusters=3) for tree in trees),
    trees[1].cut_dynamic(min_size=500),
    covey.affinity_propagation(X[:600], n_clusters=3, metric="mahalanobis", polish=True),
    covey.birch(X, 3),
    pickle.loads(pickle.dumps(covey.CFTree().insert(X))).cluster(3),
):
    labels = result.predict(X)
    assert len(set(zip(truth, labels, strict=True))) == len(set(labels)) == 3
assert trees[3].score_cuts().silhouette.argmax() == 1
assert np.isclose(covey.scatter(X).total_trace, covey.pdist(X, "sqeuclidean").sum() / len(X))
covey.CFTree().insert(X).save("tree.npz")
assert covey.CFTree.load("tree.npz").n_seen == len(X)
cut = trees[3].cut(n_clusters=3, predict="linkage")
cut.save("cut.npz")
assert covey.load("cut.npz").stability(3).min() == 1
assert cut.silhouettes().min() > 0
assert trees[3].compare(trees[0]).adjusted_rand(3) == 1
assert covey.agglomerate(X[:30], "average").support(10).au[-1] == 1
cut.save("cut.npz", points=False)
assert (covey.load("cut.npz").predict(X) == cut.labels).all()
covey.explore(cut, X, text=["a few words"] * len(X), row_annotations=truth).save("page.html")

for extra, use in {
    "sparse": lambda: covey.proximity_graph(X, k=1),
    "pandas": cut.to_frame,
    "plot": lambda: covey.plot,
    "scipy": lambda: covey.scipy,
    "sklearn": lambda: covey.estimators,
    "dask": lambda: covey.distributed,
}.items():
    message = ""
    try:
        use()
    except ImportError as error:
        message = str(error)
    assert f"covey[{extra}]" in message

assert files("covey").joinpath("py.typed").is_file()
assert files("covey._data.dense").joinpath("tiles.pyi").is_file()
print(f"works with no extras, on NumPy {np.__version__}")
