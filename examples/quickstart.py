"""Cluster the wine data (178 wines of three cultivars) in two ways, and write a page of it."""

from pathlib import Path

from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import covey

X, cultivars = load_wine(return_X_y=True, as_frame=True)

# The columns have different units, so distances are standardised.
tree = covey.agglomerate(X, "ward", metric="seuclidean")
by_linkage = tree.cut(n_clusters=3)
by_messages = covey.affinity_propagation(X, metric="seuclidean", preference=-25)

for name, clustering in (("Ward linkage", by_linkage), ("Affinity propagation", by_messages)):
    print(f"{name}: {clustering}")
    agreement = adjusted_rand_score(cultivars, clustering.labels)
    print(f"  agreement with the cultivars (adjusted Rand index): {agreement:.2f}")
print(f"  exemplars: rows {by_messages.exemplars}\n")
covey.show_config()

path, known = Path("wines.html").resolve(), {"cultivar": cultivars.astype("category")}
covey.explore(tree, X, scale="columns", row_annotations=known, title="Wines").save(path)
print(f"\nOpen this in a browser: {path}")
