"""How near affinity propagation comes to the best net similarity, found by trying every subset."""

import itertools
import warnings

import numpy as np

import covey

N, PROBLEMS = 14, 300
SUBSETS = np.array(list(itertools.product([False, True], repeat=N))[1:])

warnings.simplefilter("ignore", covey.ConvergenceWarning)
gaps = {False: [], True: []}
for seed in range(PROBLEMS):
    X = np.random.default_rng(seed).standard_normal((N, 2))
    D = covey.distance_matrix(X, "sqeuclidean")
    losses = np.where(SUBSETS[:, None, :], D, np.inf).min(axis=2).sum(axis=1)
    for polish, found in gaps.items():
        result = covey.affinity_propagation(X, polish=polish)
        found.append(
            result.net_similarity / (result.preference * SUBSETS.sum(axis=1) - losses).max() - 1
        )
for polish, found in gaps.items():
    optimal = np.mean(np.array(found) < 1e-12)
    print(f"{polish=}: optimal {optimal:.0%}, mean {np.mean(found):.2%}, worst {max(found):.1%}")
