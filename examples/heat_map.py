"""A clustered heat map of the wine data.

Needs pandas, scikit-learn and matplotlib. Writes wine.png.
"""

from sklearn.datasets import load_wine

import covey

frame = load_wine(as_frame=True).data
scores = (frame - frame.mean()) / frame.std()
wines = covey.agglomerate(scores, "ward").optimally_ordered()
measurements = covey.agglomerate(scores.T, "average", metric="correlation").optimally_ordered()
groups = wines.cut(n_clusters=3)
ax = covey.plot.heatmap(scores, rows=wines, columns=measurements, row_clustering=groups)
ax.figure.savefig("wine.png", dpi=110)
print(groups)
