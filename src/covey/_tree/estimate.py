"""The time and memory of a call of `agglomerate`, from trials on samples of its rows."""

import inspect
import math
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from covey._clusters.clustered import Observations
from covey._inputs.mapped import is_mapped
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
from covey._utils.thread_pool import ThreadPool

# Trials grow until one takes the first of these times, and aim at no more than the second.
_LONG_ENOUGH, _LONGEST = 0.6, 1.1
_FIRST_ROWS, _FIRST_AT_A_RECALL = 64, 6000
# Of a larger array, only a sample of so many cells is read.
_MAX_CELLS = 1 << 25
# The least share of the last trial that is taken to grow with the pairs, if all are searched.
_MIN_QUADRATIC = 0.3
# Otherwise time grows as a power of the rows, within these. Under the third it is nearly linear.
_MIN_POWER, _MAX_POWER, _LINEAR_POWER = 1.07, 1.7, 1.25
# A trial's budget shrinks as a matrix would, but leaves these bytes for each row.
_MIN_BYTES_PER_ROW = 4000
_COPIED_BYTES_PER_SECOND, _RESULT_BYTES_PER_ROW = 2e9, 64


@dataclass(frozen=True, repr=False)
class Estimate:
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
        return f"about {count:g} {unit} and {format_bytes(memory)}"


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


def _trials(problem: Problem, n: int, at_a_recall: bool) -> list[_Trial]:
    """`problem` is a sample of a call on n rows, or the whole."""
    order, trials, params = _order(problem), [], problem.params
    count = _FIRST_AT_A_RECALL if at_a_recall else _FIRST_ROWS
    while True:
        count = min(count, params.n)
        part, limit = problem.take(np.sort(order[:count])), math.inf
        if _engine(part) == Engine.NEIGHBOR_LISTS:  # which fits its passes to the budget
            limit = max(params.budget.limit * (count / n) ** 2, _MIN_BYTES_PER_ROW * count)
        part.params.budget = budget = _Watched(limit)
        recall = params.recall if at_a_recall else None
        part.params.recall = recall and replace(recall, scale=n / count)
        start = perf_counter()
        part.linkage_matrix()
        trials.append(_Trial(part, _size(part), perf_counter() - start, max(budget.needs)))
        is_exact = at_a_recall and not _is_approximate(trials[-1])
        if count == params.n or is_exact or (trials[-1].seconds > _LONG_ENOUGH and trials[1:]):
            return trials
        count = int(count * np.clip(math.sqrt(_LONGEST / trials[-1].seconds), 1.3, 2.5))


def _is_approximate(trial: _Trial) -> bool:
    return (recall := trial.problem.params.recall) is not None and recall.is_used


def _is_quadratic(trial: _Trial) -> bool:
    problem = trial.problem
    if _is_approximate(trial) or (_graph_of(problem) is not None and not _has_matrix(problem)):
        return False
    return (
        _has_matrix(problem) or not index_of(problem.dataset(), problem.params.pool).is_subquadratic
    )


def _has_matrix(problem: Problem) -> bool:
    return _engine(problem) in (Engine.MATRIX, Engine.CONNECTED_MATRIX)


def _seconds(trials: list[_Trial], size: int) -> tuple[float, float]:
    """For that size, and the power of the size with which that grows."""
    last = trials[-1]
    first = next((one for one in trials[::-1] if 3 * one.size <= last.size), trials[0])
    growth, sizes, times = size / last.size, first.size / last.size, first.seconds / last.seconds
    if first is last:
        return last.seconds * growth, 1
    if _is_quadratic(last):
        share = min(max((sizes - times) / (sizes - sizes**2), _MIN_QUADRATIC), 1)
        return last.seconds * growth * (1 - share + share * growth), 2
    power = min(max(math.log(times) / math.log(sizes), _MIN_POWER), _MAX_POWER)
    return last.seconds * growth**power, power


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
    if trial.largest_need > problem.params.n * _MIN_BYTES_PER_ROW / 2:
        return max(
            need, min(trial.largest_need * (n / problem.params.n) ** 2, whole.params.budget.limit)
        )
    return need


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
        seconds, power, last = math.inf, math.inf, None
        if problem.params.recall is not None:
            trials = _trials(problem, n, at_a_recall=True)
            if _is_approximate(trials[-1]):
                (seconds, power), last = _seconds(trials, size), trials[-1]
        if last is None or power > _LINEAR_POWER:
            trials = _trials(problem, n, at_a_recall=False)
            if (exact := _seconds(trials, size)[0]) < seconds or last is None:
                seconds, last = exact, trials[-1]
        working = _working_bytes(last, problem, n)
    copy = 0.0
    if isinstance(problem.given, Observations) and not is_mapped(X):
        copy = growth * problem.given.points.values.nbytes
    seconds += reading + copy / _COPIED_BYTES_PER_SECOND
    return Estimate(seconds, round(max(working, copy) + _RESULT_BYTES_PER_ROW * n))
