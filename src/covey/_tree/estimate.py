"""The time and memory of a call of `agglomerate`, from trials on samples of its rows."""

import inspect
import math
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from covey._clusters.clustered import Observations
from covey._inputs.mapped import is_mapped
from covey._inputs.points import is_stored
from covey._inputs.sparse_distances import SparseDistances
from covey._inputs.weights import as_weights
from covey._linkage import plan
from covey._linkage.footprint import bytes_per_row
from covey._linkage.methods import LanceWilliams
from covey._linkage.params import square_bytes
from covey._linkage.plan import Engine
from covey._linkage.stores.graph import BYTES_PER_EDGE, BYTES_PER_NODE
from covey._neighbors.registry import index_of
from covey._tree.agglomerate import agglomerate
from covey._tree.problem import Problem
from covey._utils.arrays import Indices, Table
from covey._utils.graph import Graph
from covey._utils.graph_walks import breadth_first
from covey._utils.memory import Budget, format_bytes
from covey._utils.saving import Saved
from covey._utils.thread_pool import ThreadPool

# Trials grow until one takes the first of these times, and aim at no more than the second.
_LONG_ENOUGH, _LONGEST = 1.0, 1.6
_FIRST_ROWS = 64
# Of a larger array, only a sample of so many cells is read.
_MAX_CELLS = 1 << 25
# The least share of the last trial that is taken to grow with the pairs, if all are searched.
_MIN_QUADRATIC = 0.3
# For centres, the most that it is, and its power: their later searches fill the tile ever better.
_FOR_CENTRES = 0.6, 1.88
# Otherwise time grows as a power of the rows, within these. At a recall it is the least.
_MIN_POWER, _MAX_POWER = 1.03, 1.7
# A trial's budget shrinks as a matrix would, but leaves these bytes for each row. Lists take less.
_MIN_BYTES_PER_ROW, _MAX_LISTED_BYTES = 1500, 1000
_COPIED_BYTES_PER_SECOND, _RESULT_BYTES_PER_ROW = 2e9, 64
_SCRATCH_BYTES = 2e7


@dataclass(repr=False)
class Estimate(Saved):
    """What a call would take, from `estimate`.

    Attributes
    ----------
    seconds
        Its time on this machine, as busy as it now is.
    peak_bytes
        The most memory that it would hold at once, beside the table that it is given.

    Examples
    --------
    >>> covey.Estimate(seconds=250, peak_bytes=7_100_000_000)
    about 4.2 minutes and 7.1 GB
    """

    seconds: float
    peak_bytes: int

    def __repr__(self) -> str:
        units = ("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)
        unit, size = next((one for one in units if self.seconds >= 2 * one[1]), units[-1])
        count, memory = (float(f"{x:.2g}") for x in (self.seconds / size, self.peak_bytes))
        return f"about {max(count, 0.001):g} {unit} and {format_bytes(memory)}"


@dataclass(frozen=True)
class _Watched(Budget):
    """It keeps the large needs for which an engine makes room."""

    needs: list[float] = field(default_factory=lambda: [0.0])

    def make_room(self, need: float) -> None:
        self.needs.append(need)


class _Trial(NamedTuple):
    problem: Problem
    # Its rows, or for a graph, its rows and edges.
    size: int
    seconds: float
    largest_need: float


def _graph_of(problem: Problem) -> Graph | None:
    given = problem.given
    return given.graph if isinstance(given, SparseDistances) else problem.params.connectivity


def _size(problem: Problem) -> int:
    return problem.params.n + (0 if (graph := _graph_of(problem)) is None else len(graph.columns))


def _order(problem: Problem) -> Indices:
    """One whose first rows are a sample: at random, or a connected part of a graph."""
    if (graph := _graph_of(problem)) is None:
        return np.random.default_rng(0).permutation(problem.params.n)
    return breadth_first(graph.n_rows, graph.rows, graph.columns)


def _engine(problem: Problem) -> Engine | None:
    if isinstance(problem.given, SparseDistances):
        return None
    return plan.choose_engine(problem.params, problem.dataset())


def _matrix_limit(problem: Problem, budget: Budget) -> float:
    """The most that the matrix on which it finishes may take."""
    is_pruned = index_of(problem.dataset(), problem.params.pool).is_subquadratic
    return min(budget.limit, plan.LARGE_MATRIX) if is_pruned else budget.limit


def _trials(problem: Problem, n: int) -> list[_Trial]:
    """`problem` is a sample of a call on n rows, or the whole."""
    order, trials, params, count = _order(problem), [], problem.params, _FIRST_ROWS
    while True:
        count = min(count, params.n)
        part, limit = problem.take(np.sort(order[:count])), math.inf
        if _engine(part) == Engine.NEIGHBOR_LISTS:  # which fits its passes to the budget
            scaled = _matrix_limit(part, params.budget) * (count / n) ** 2
            limit = max(scaled, _MIN_BYTES_PER_ROW * count)
        part.params.budget = budget = _Watched(limit)
        part.params.recall = params.recall and replace(params.recall, scale=n / count)
        start = perf_counter()
        part.linkage_matrix()
        trials.append(_Trial(part, _size(part), perf_counter() - start, max(budget.needs)))
        if count == params.n or trials[-1].seconds > _LONG_ENOUGH:
            return [one for one in trials if _is_approximate(one) == _is_approximate(trials[-1])]
        count = int(count * np.clip(math.sqrt(_LONGEST / trials[-1].seconds), 1.3, 2.5))


def _is_approximate(trial: _Trial) -> bool:
    return (recall := trial.problem.params.recall) is not None and recall.is_used


def _is_quadratic(trial: _Trial) -> bool:
    problem = trial.problem
    if _is_approximate(trial):
        return False
    if _has_matrix(problem):
        return True
    is_searched = _graph_of(problem) is None
    return is_searched and not index_of(problem.dataset(), problem.params.pool).is_subquadratic


def _has_matrix(problem: Problem) -> bool:
    return _engine(problem) in (Engine.MATRIX, Engine.CONNECTED_MATRIX)


def _seconds(trials: list[_Trial], size: int) -> float:
    last = trials[-1]
    first = next((one for one in trials[::-1] if 3 * one.size <= last.size), trials[0])
    growth, sizes, times = size / last.size, first.size / last.size, first.seconds / last.seconds
    if _is_quadratic(last):
        share = 1 if first is last else (sizes - times) / (sizes - sizes**2)
        most, power = _FOR_CENTRES if _engine(last.problem) == Engine.CENTRES else (1, 2)
        share = min(max(share, _MIN_QUADRATIC), most)
        return float(last.seconds * ((1 - share) * growth + share * growth**power))
    power = _MIN_POWER if first is last or _is_approximate(last) else math.log(times, sizes)
    return float(last.seconds * growth ** min(max(power, _MIN_POWER), _MAX_POWER))


def _working_bytes(trial: _Trial, whole: Problem, n: int) -> float:
    problem, graph, need = trial.problem, _graph_of(whole), 0.0
    if graph is not None:
        need = BYTES_PER_NODE * n + BYTES_PER_EDGE * len(graph.columns)
    if (engine := _engine(problem)) is None:
        return need
    dataset = problem.dataset()
    need += n * bytes_per_row(problem.params, dataset, engine)
    if _has_matrix(problem):
        return need + square_bytes(n) / (2 if dataset.is_stored else 1)
    # That is the matrix on which it finishes, or else lists, which are counted already.
    if trial.largest_need < problem.params.n * _MAX_LISTED_BYTES:
        return need
    matrix = trial.largest_need * (n / problem.params.n) ** 2
    return max(need, min(matrix, _matrix_limit(problem, whole.params.budget)))


def _sampled(arguments: dict[str, Any]) -> int | None:
    """Put a sample in the place of a large array, which is slow to check. Returns its rows."""
    X = arguments["X"]
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.size <= _MAX_CELLS:
        return None
    if arguments["connectivity"] is not None or len(X) <= 4 * X.shape[1]:
        return None
    rows = np.sort(np.random.default_rng(0).choice(len(X), _MAX_CELLS // X.shape[1], replace=False))
    weights = as_weights(arguments["weights"], len(X), None)
    arguments["X"], arguments["weights"] = X[rows], None if weights is None else weights[rows]
    return len(X)


def estimate(
    X: Table | None = None, method: str | LanceWilliams = "ward", **arguments: Any
) -> Estimate:
    """The time and memory that `agglomerate` would take with these arguments.

    It clusters growing samples for a few seconds, and is usually within a factor of two for a call
    of over ten seconds. A call that would exceed ``max_memory`` gets the figure that it needs.

    >>> covey.estimate([[0], [1], [5], [7]], "average").seconds < 10
    True
    """
    try:
        bound = inspect.signature(agglomerate).bind(X, method, **arguments)
    except TypeError as error:
        raise TypeError(f"estimate takes the arguments of agglomerate, but {error}") from None
    bound.apply_defaults()
    given = dict(bound.arguments)
    del given["progress"]
    with ThreadPool(given.pop("n_jobs")) as pool:
        n, start = _sampled(given), perf_counter()
        problem = Problem.of(pool, **given)
        n = n or problem.params.n
        growth = n / problem.params.n
        reading, size = growth * (perf_counter() - start), round(growth * _size(problem))
        trials = _trials(problem, n)
        seconds, working = _seconds(trials, size), _working_bytes(trials[-1], problem, n)
    copy = converted = 0.0
    if isinstance(problem.given, Observations):
        table = growth * problem.given.points.values.nbytes
        converted = table * (isinstance(X, np.ndarray) and not is_stored(X))
        copy = table * bool(converted or not is_mapped(X))
    seconds += reading + (copy + converted) / _COPIED_BYTES_PER_SECOND
    peak = converted + max(working, copy) + _RESULT_BYTES_PER_ROW * n + _SCRATCH_BYTES
    return Estimate(seconds, round(peak))
