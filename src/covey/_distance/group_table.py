"""The distances between the groups of two groupings, as a table."""

import numpy as np

from covey._distance.grouping import Grouping, Reduction
from covey._distance.pairwise import PairwiseDistances, fill
from covey._distance.scans import GroupDistances
from covey._utils.arrays import Floats
from covey._utils.thread_pool import ThreadPool


def group_table(
    pairs: PairwiseDistances,
    rows: Grouping,
    columns: Grouping,
    pool: ThreadPool,
    reduction: Reduction = Reduction.MEAN,
) -> Floats:
    """A mean is weighed by the shares, so with weights for shares it is a weighted sum."""
    reduced = GroupDistances(pairs, rows, columns, reduction, pool)
    return fill(reduced, np.empty((rows.n_groups, columns.n_groups)), pool)
