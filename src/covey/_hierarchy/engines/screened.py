"""The engine that searches the clusters' centres through the screen, for rows of many columns."""

from functools import partial

import numpy as np

from covey._core.arrays import index_range
from covey._core.origin import exact_origin
from covey._hierarchy.costs import Costs
from covey._hierarchy.merges import Merges
from covey._hierarchy.stores.heap_centres import HeapCentres
from covey._hierarchy.stores.screened import ScreenedCentres
from covey._hierarchy.stores.shortlists import BYTES_AN_ENTRY, Shortlists
from covey._hierarchy.task import BYTES_A_CLUSTER, Task
from covey._neighbors.screen.finder import screen_bytes
from covey._neighbors.screen.frame import frame_for
from covey._spaces.space import Space

# Longer lists spare later searches, and cost more in the first. Under the heap each union searches
# anyway.
_LENGTH_IN_ROUNDS, _LENGTH_BY_HEAP = 12, 4
# Lists are renewed for at most this many clusters a merge since the last time, the nearest to
# merging first, or for this share of all. Around a hub, the others' would soon run out again.
_RENEWED_A_MERGE, _RENEWED_SHARE = 2, 1 / 128


def _merge_in_rounds(
    task: Task, space: Space, centres: ScreenedCentres, costs: Costs, k: int
) -> Merges:
    nearest = partial(task.passes.nearest_centres, centres, space, k=k)
    lists = Shortlists(centres, *nearest(centres.live))
    limit = costs.limit(task.max_height)
    merger, before = task.merger(lists, costs, limit), centres.n
    while True:
        merger.run_rounds()
        merger.run_heap()
        if not merger.blocked:
            return costs.merges(merger)
        live = centres.live
        most = max(_RENEWED_A_MERGE * (before - len(live)), int(_RENEWED_SHARE * len(live)) + 1)
        slots, before = np.sort(lists.waiting(limit)[:most]), len(live)
        if 2 * len(slots) > len(live):  # one sweep then serves both ends of a pair
            slots = live
        lists.renew(slots, *nearest(slots))
        merger.reopen(slots)


def by_screen(task: Task, space: Space) -> Merges:
    coordinates = space.coordinates()
    assert coordinates is not None
    points, _, formula = coordinates
    (n, dims), method = points.shape, task.method
    k = _LENGTH_IN_ROUNDS if method.reducible else _LENGTH_BY_HEAP
    task.budget.require(
        screen_bytes(n, dims, k) + n * (4 * dims + BYTES_AN_ENTRY * k + BYTES_A_CLUSTER),
        f"{method.name} linkage of {n} points of {dims} columns",
        "summarise the points with birch first",
    )
    costs = Costs(formula.root, 1 / formula.factor)
    frame_of = partial(frame_for, n_queries=n / 2, k=k)
    given = method.update, task.sizes, task.team, points, exact_origin(points), frame_of
    task.team.stage("neighbours", n, by_share=True)
    if method.reducible:
        return _merge_in_rounds(task, space, ScreenedCentres(*given), costs, k)
    centres = HeapCentres(*given)
    centres.keep_lists(*task.passes.nearest_centres(centres, space, index_range(n), k))
    return task.merge_by_heap(centres, costs)
