"""From a data frame to named, plotted clusters: group the measurements of the breast cancer data.

Needs pandas, scikit-learn and matplotlib. Writes features.png.
"""

import pandas as pd
from sklearn.datasets import load_breast_cancer

import covey

# Transposed, so that each row is a measurement, and correlated measurements are close.
frame = load_breast_cancer(as_frame=True).data.T
tree = covey.agglomerate(frame, "average", metric="correlation").optimally_ordered()
scores = pd.DataFrame(tree.score_cuts(range(2, 10))).set_index("n_clusters")
groups = tree.cut(n_clusters=scores.silhouette.idxmax())
covey.plot.dendrogram(tree, groups, orientation="left").figure.savefig("features.png", dpi=150)

print(scores.round(2))
for label in range(groups.n_clusters):
    print(f"{label}: {', '.join(groups.names[groups.members(label)])}")
