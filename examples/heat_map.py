"""From a frame to an annotated heat map, and a table of its clusters with their stability.

Needs pandas, scikit-learn and matplotlib. Writes wine.png.
"""

from sklearn.datasets import load_wine

import covey

wines = load_wine(as_frame=True)
cultivar = wines.target.map({0: "A", 1: "B", 2: "C"}).rename("cultivar")
drawn = covey.plot.clustermap(
    wines.data, method="ward", scale="columns", split=3, row_annotations=cultivar, figsize=(7, 7)
)
drawn.figure.savefig("wine.png")
groups = drawn.row_clustering
table = groups.to_frame(silhouette=True).groupby(["cluster", "size", "medoid"]).mean()
print(table.assign(stability=groups.stability()).round(2))
