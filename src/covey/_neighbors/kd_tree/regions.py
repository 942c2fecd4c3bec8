"""Regions of groups, in a kd-tree's order, with the gaps between their boxes as lower bounds."""

import numpy as np

from covey._distance.grouping import Grouping, Regions
from covey._distance.metrics.formula import Formula
from covey._neighbors.kd_tree.tree import KdTree
from covey._utils.arrays import Floats, group_rows, renumbered
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, widened

# The groups in a region, unless there would be more regions than that.
_MIN_SIZE, _MAX_REGIONS = 64, 512


def _terms(gaps: Floats, formula: Formula) -> Floats:
    """Of rows with these gaps. A term that is no sum of them is no less than the largest."""
    if formula.caps is not None:
        return np.asarray(np.minimum(gaps, formula.caps).sum(axis=1))
    power = formula.term.power
    return np.asarray(gaps.max(axis=1) if power is None else (gaps**power).sum(axis=1))


def regions_of(points: Rows, formula: Formula, grouping: Grouping, pool: ThreadPool) -> Regions:
    """For a formula whose term `has_boxes`. Each group needs a point."""
    labels, count, _ = grouping
    rows, (members, starts) = widened(points), group_rows(labels, count)
    order = KdTree(rows[members[starts[:-1]]], pool).order
    size = max(_MIN_SIZE, -(-count // _MAX_REGIONS))
    region_of = order.argsort() // size
    members, starts = group_rows(renumbered(labels, region_of), int(region_of.max()) + 1)
    rows = rows[members]
    lows, highs = (end.reduceat(rows, starts[:-1]) for end in (np.minimum, np.maximum))
    gaps = (np.maximum(lows - highs[at], lows[at] - highs).clip(0) for at in range(len(lows)))
    terms = np.array([_terms(from_one, formula) for from_one in gaps])
    # These sums, and a mean over members, round otherwise than a distance does.
    lower_bounds = formula.finish((terms * (1 - 1e-9) - 1e-300).clip(0)) * (1 - 1e-9) - 1e-300
    return Regions(order, size, lower_bounds)
