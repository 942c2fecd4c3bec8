"""Which search suits a table of coordinates: a kd-tree, the screen or a scan.

The choice rests on the shape and on a sample, never on the threads or the type of the table.
"""

import math

from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._core.vectors import Rows
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARES
from covey._neighbors.kd import finder as kd
from covey._neighbors.screen import finder as screen
from covey._neighbors.screen.frame import sample_of
from covey._neighbors.screen.leaders import MOST_POINTS

# Under these, coding the rows takes longer than it saves. Ward on Gaussian rows of 64 columns
# takes, over the time of a matrix, 1.2 at 1,000 points and 0.45 at 3,000.
_LEAST_DIMS, _LEAST_SIDE, _LEAST_PAIRS = 16, 500, 2500**2
# Under these, one pass of an integer tile is no quicker than one of float64.
_LEAST_FINE_DIMS, _LEAST_RANKED = 96, 64
# Beyond this, the bounds are not proved.
_MOST_DIMS = 1 << 16
# A kd-tree that measures more of a sample than this is slower than the screen.
_SCREEN_SHARE = 0.3
# Under this many cells the share grows, up to that factor, as the screen's lists then take as long
# as its sweep. The two are level at 0.5 to 0.55 on 20,000x16, and at 0.3 on 20,000x64 or 80,000x16.
_SWEPT_CELLS, _MOST_GROWTH = 1.2e6, 1.8
_PRUNED_SHARE = 0.1
_LEAST_SAMPLE, _SAMPLED_SHARE = 2048, 1 / 8
# A sample is cut down to this many cells, but never to fewer rows than that.
_MOST_SAMPLED_CELLS, _FEWEST_ROWS = 1 << 21, 256
# A kd-tree copies the rows as float64. Up to this many cells, 16 MB, that is no matter.
_COPIED_CELLS = 1 << 21
# For long rows it pays only with this many points a column.
_LONG_ROW, _POINTS_A_COLUMN = 256, 200


def is_bulky(shape: tuple[int, ...]) -> bool:
    """Whether a float64 copy of such a table is worth avoiding."""
    return shape[0] * shape[1] > _COPIED_CELLS and shape[1] >= _LEAST_DIMS


def _boxes_prune(points: Rows, formula: Formula, team: Team, share: float) -> bool:
    """Whether a kd-tree of a sample measures less than this share of its pairs."""
    n, dims = points.shape
    if not formula.term.has_boxes:
        return False
    affordable = max(_MOST_SAMPLED_CELLS // dims, _FEWEST_ROWS)
    count = min(max(_LEAST_SAMPLE, int(_SAMPLED_SHARE * n)), affordable)
    return kd.search_of(sample_of(points, count), formula, team).share_measured(1) < share


def is_pruned(points: Rows, queries: Rows | None, formula: Formula, team: Team) -> bool:
    """Whether a kd-tree searches these in far less than quadratic time."""
    return not suits_screen(points, queries, formula, team) and _boxes_prune(
        points, formula, team, _PRUNED_SHARE
    )


def suits_screen(points: Rows, queries: Rows | None, formula: Formula, team: Team) -> bool:
    n, dims = points.shape
    n_queries = n if queries is None else len(queries)
    is_large = min(n, n_queries) >= _LEAST_SIDE and n * n_queries >= _LEAST_PAIRS
    if not (is_large and formula.term.has_products and _LEAST_DIMS <= dims <= _MOST_DIMS):
        return False
    is_long = dims >= _LONG_ROW and n < _POINTS_A_COLUMN * dims
    growth = min(math.sqrt(max(_SWEPT_CELLS / (n * dims), 1)), _MOST_GROWTH)
    return is_long or not _boxes_prune(points, formula, team, growth * _SCREEN_SHARE)


def suits_few(points: Rows, queries: Rows, formula: Formula) -> bool:
    """Whether bytes rank these points for each query, sooner than float64."""
    are_few = _LEAST_RANKED <= len(points) <= MOST_POINTS and len(queries) >= _LEAST_SIDE
    return (
        are_few and formula.term.has_products and _LEAST_FINE_DIMS <= points.shape[1] <= _MOST_DIMS
    )


def suits_kd_tree(points: Rows, queries: Rows | None, formula: Formula, team: Team) -> bool:
    if not is_bulky(points.shape):
        return formula.term.has_boxes
    are_few = queries is not None and len(queries) <= kd.SCANNED_QUERIES
    return not are_few and _boxes_prune(points, formula, team, kd.SCAN_SHARE)


def nearest_by_ward(centres: Floats, sizes: Floats, queries: Rows, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    if suits_screen(centres, queries, SQUARES, team):
        return screen.nearest_by_ward(centres, sizes, queries, team)
    return kd.nearest_by_ward(centres, sizes, queries, team)
