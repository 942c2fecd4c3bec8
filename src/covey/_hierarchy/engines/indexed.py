"""The engine that searches the centres of sparse rows in an inverted index, in linear memory."""

import math

from covey._hierarchy.costs import Costs
from covey._hierarchy.merges import Merges
from covey._hierarchy.stores.sparse_centres import SparseCentres
from covey._hierarchy.task import BYTES_A_CLUSTER, Task
from covey._neighbors.inverted.postings import index_bytes
from covey._spaces.space import Space

_BYTES_AN_ENTRY = 16


def sparse_centres(task: Task, space: Space, greatest: float) -> tuple[SparseCentres, Costs, float]:
    """With the limit of their costs."""
    coordinates = space.sparse_coordinates()
    assert coordinates is not None
    entries, formula = coordinates.points.entries, coordinates.formula
    task.budget.require(
        index_bytes(entries) + _BYTES_AN_ENTRY * len(entries.values) + BYTES_A_CLUSTER * task.n,
        f"{task.method.name} linkage of {task.n} sparse rows",
        "cluster fewer rows",
    )
    costs = Costs(formula.root, 1 / formula.factor)
    limit = costs.limit_under(greatest, task.max_height)
    centres = SparseCentres(task.method.update, task.sizes, task.team, coordinates, limit)
    return centres, costs, limit


def by_index(task: Task, space: Space) -> Merges:
    greatest = math.inf if task.method.reduction is None else space.greatest()
    centres, costs, limit = sparse_centres(task, space, greatest)
    merges = task.merge_centres(centres, costs, limit)
    return merges if greatest == math.inf else merges.completed_at(greatest, task.n)
