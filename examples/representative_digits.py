"""Pick twenty images that represent the 1,797 handwritten digits.

Needs scikit-learn and matplotlib. Writes digits.png.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import covey

digits = load_digits()
result = covey.affinity_propagation(digits.data, n_clusters=20, polish=True)
shown = digits.target[result.exemplars]
print(result)
print(f"{(shown[result.labels] == digits.target).mean():.0%} show the same digit as their exemplar")

figure, axes = plt.subplots(2, 10, figsize=(9, 2.4), layout="constrained")
for ax, label in zip(axes.flat, shown.argsort(kind="stable"), strict=True):
    ax.imshow(digits.images[result.exemplars[label]], cmap="gray_r")
    ax.set(title=f"{result.sizes[label]}", xticks=[], yticks=[])
figure.savefig("digits.png")
