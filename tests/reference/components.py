"""The rounds of Boruvka's algorithm, against the whole matrix."""

import numpy as np
from numpy.testing import assert_array_equal


def check_rounds(components, D, joined):
    """`joined` gives the components' next numbers, from the distances between them."""
    labels = np.argsort(components.order)
    while (count := labels.max() + 1) > 1:
        between = np.full((count, count), np.inf)
        np.minimum.at(between, (labels[:, None], labels), D)
        np.fill_diagonal(between, np.inf)
        others, least = components.nearest()
        told = np.flatnonzero(others >= 0)
        assert len(told) >= count - 1
        assert_array_equal(least[told], between.min(axis=1)[told])
        assert_array_equal(between[told, others[told]], least[told])

        groups = joined(between)
        components.join(groups)
        labels = groups[labels]
