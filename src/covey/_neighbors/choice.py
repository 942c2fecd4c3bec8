"""Which search suits a table of coordinates: a kd-tree, the screen or a scan.

The choice rests on the shape and on a sample, never on the threads or the instruction set.
"""

from covey._core.arrays import Floats, Indices
from covey._core.team import Team
from covey._core.vectors import Rows
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARES
from covey._neighbors.kd import finder as kd
from covey._neighbors.screen import finder as screen
from covey._neighbors.screen.frame import sample_of

# Under these, coding the rows takes longer than it saves. Over that, the bounds are not proved.
_LEAST_DIMS, _LEAST_POINTS, _LEAST_QUERIES = 24, 1000, 200
_MOST_DIMS = 1 << 16
# With fewer points than this for each column, even a kd-tree that prunes well is no quicker.
_POINTS_A_COLUMN = 200
# A kd-tree that measures more of a sample than this is slower than the screen.
_SCREEN_SHARE = 0.15
_LEAST_SAMPLE, _SAMPLED_SHARE, _MOST_SAMPLED_CELLS = 2048, 1 / 8, 1 << 22


def boxes_prune(points: Rows, formula: Formula, team: Team, share: float) -> bool:
    """Whether a kd-tree of a sample measures less than this share of its pairs."""
    n, dims = points.shape
    if not formula.term.has_boxes:
        return False
    count = max(_LEAST_SAMPLE, min(int(_SAMPLED_SHARE * n), _MOST_SAMPLED_CELLS // dims))
    return kd.search_of(sample_of(points, count), formula, team).share_measured(1) < share


def suits_screen(points: Rows, queries: Rows | None, formula: Formula, team: Team) -> bool:
    n, dims = points.shape
    return (
        formula.term.has_products
        and _LEAST_DIMS <= dims <= _MOST_DIMS
        and n >= _LEAST_POINTS
        and (queries is None or len(queries) >= _LEAST_QUERIES)
        and not (n > _POINTS_A_COLUMN * dims and boxes_prune(points, formula, team, _SCREEN_SHARE))
    )


def nearest_by_ward(centres: Floats, sizes: Floats, queries: Rows, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    search = screen if suits_screen(centres, queries, SQUARES, team) else kd
    return search.nearest_by_ward(centres, sizes, queries, team)
