"""The engines that search points in a kd-tree, in linear memory."""

import math
from dataclasses import replace

from covey._core.arrays import Floats
from covey._core.team import Team
from covey._hierarchy.centres import SearchedCentres
from covey._hierarchy.contraction import Forest
from covey._hierarchy.matrix import by_matrix
from covey._hierarchy.merge_list import linkage_matrix
from covey._hierarchy.merging import Merger
from covey._hierarchy.methods import METHODS, Method, Update
from covey._hierarchy.spanning import Boruvka
from covey._hierarchy.task import Costs, Merges, Task, by_height, square_bytes
from covey._proximity.formula import Term
from covey._proximity.kd_tree import KdTree
from covey._proximity.packets import PacketSearch
from covey._proximity.search import FEW_DIMS
from covey._proximity.space import Space
from covey._proximity.whitening import exact_origin

# Where a search measures more features of an average pair than this, a matrix is quicker. Rounds
# search with full packets on every thread; the heap loop searches for one cluster at a time.
_FEATURES_A_PAIR = {"rounds": 100, "heap": 24}
_LARGEST_OPTIONAL_MATRIX = 4e9


def has_centres(method: Method, space: Space) -> bool:
    """Whether a cluster's weight, mean and spread give its distances."""
    if not (space.is_plain and space.formula.term == Term.SQUARED and method.is_standard):
        return False
    return method.squared if space.formula.root else method.update == Update.AVERAGE


def centre_costs(space: Space) -> Costs:
    return Costs(space.formula.root, 1 / space.formula.factor)


def without_offset(space: Space) -> Floats:
    """Means are rounded at the size of their coordinates, so those should be small."""
    origin = exact_origin(space.points)
    return space.points - origin if origin.any() else space.points


def by_centres(task: Task, space: Space) -> Merges:
    tree = KdTree(without_offset(space), task.team)
    most_features = _FEATURES_A_PAIR["rounds" if task.method.reducible else "heap"]
    if (
        task.algorithm == "auto"
        and space.dims > most_features
        and square_bytes(task.n) <= min(task.budget.limit, _LARGEST_OPTIONAL_MATRIX)
        and PacketSearch(tree, space.formula).share_measured(1) * space.dims > most_features
    ):
        return by_matrix(task, space)

    costs, order = centre_costs(space), tree.order
    limit = costs.limit(task.max_height)
    merger = Merger(SearchedCentres(task.method.update, task.sizes, tree, limit), limit)
    del tree  # so that it is freed when the clusters rebuild it
    if task.method.reducible:
        merger.run_rounds()
    merger.run_heap()
    return costs.merges(merger).renamed(order)


def average_of_summaries(means: Floats, sizes: Floats, spread: Floats, team: Team) -> Floats:
    """The linkage matrix of clusters under the root mean square distance between their points.

    `spread` is each cluster's own mean square radius.
    """
    tree, method = KdTree(means, team), METHODS["average"]
    merger = Merger(SearchedCentres(method.update, sizes, tree, math.inf, spread), math.inf)
    merger.run_rounds()
    merger.run_heap()
    merges = Costs(squared=True).merges(merger).renamed(tree.order)
    return linkage_matrix(len(means), *by_height(merges, method, len(means)))


def by_spanning_tree(task: Task, space: Space) -> Merges:
    """Boruvka's rounds, until one would measure more pairs than a pass that fills a matrix."""
    tree = KdTree(space.points, task.team)
    search = PacketSearch(tree, space.formula)
    boruvka = Boruvka(search, space.formula.term_above(task.max_height))
    rounds = [Merges.none()]
    task.team.stage("merging", task.n - 1)
    while boruvka.n_components > 1:
        places, count = boruvka.open_places(), boruvka.n_components
        if (
            space.dims > FEW_DIMS
            and 3 * count < task.n
            and task.allows_square(count)
            and len(places) > task.n / 4
            and len(places) * search.share_measured(1, places) > task.n / 4
        ):
            forest = Forest(task, replace(space, points=tree.sorted_points))
            forest.merge(Merges.joined(rounds))
            return forest.finish().renamed(tree.order)
        kept, absorbed, terms = boruvka.finish_round(len(places))
        if not len(terms):
            break
        rounds.append(Merges(kept, absorbed, space.formula.finish(terms)))
        task.team.advance(len(terms))
    return Merges.joined(rounds).renamed(tree.order)
