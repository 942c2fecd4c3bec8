"""Running the messages: the choice of engine, and the search for a count of clusters."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from covey._affinity.duplicates import DistinctRows
from covey._affinity.exemplars import Assignment, close
from covey._affinity.messages import DenseMessages, ImplicitMessages, TooManyMessages
from covey._affinity.moves import without_excess
from covey._affinity.preferences import with_ties_broken
from covey._affinity.problem import Problem
from covey._affinity.sparse import SparseProblem
from covey._distance.pairwise import fill
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import Floats, Indices
from covey._utils.memory import format_bytes

# Below this many points, or with this share of the messages stored, the dense engine is quicker.
_DENSE_POINTS = 200
_DENSE_SHARE = 0.3
_BYTES_PER_POINT = 600
_MAX_SEARCH_RUNS = 12
_DAMPING, _MAX_ITER = 0.9, 1000
_MAX_RAISED_DAMPING, _MAX_FREE_DAMPING = 0.99, 0.9999
# A point that has become or ceased to be an exemplar more often than this is oscillating.
_SETTLING_CHANGES = 3
_SUMMARISE = "summarise the points with birch(method='affinity')"

Engine: TypeAlias = DenseMessages | ImplicitMessages


class Schedule(NamedTuple):
    damping: float
    max_iter: int
    convergence_iter: int
    # A run that has not converged goes on with more damping, up to this.
    max_damping: float
    # It does so as soon as it oscillates, and not only after `max_iter`.
    watches: bool

    @classmethod
    def of(
        cls,
        damping: float | None,
        raise_damping: bool | None,
        max_iter: int | None,
        convergence_iter: int,
    ) -> "Schedule":
        is_free = damping is None and max_iter is None and raise_damping in (None, True)
        first = as_real(_DAMPING if damping is None else damping, "damping", least=0, below=1)
        return cls(
            first,
            as_count(_MAX_ITER if max_iter is None else max_iter, "max_iter"),
            as_count(convergence_iter, "convergence_iter"),
            _MAX_FREE_DAMPING if is_free else _MAX_RAISED_DAMPING if raise_damping else first,
            is_free,
        )

    def follow(self, engine: Engine, exemplars: list[Indices] | None) -> "Ending":
        damping = self.damping
        while True:
            is_last = damping >= self.max_damping
            max_changes = _SETTLING_CHANGES if self.watches and not is_last else 0
            limits = self.max_iter, self.convergence_iter, max_changes
            converged = engine.iterate(damping, *limits, exemplars)
            if converged or is_last:
                return Ending(engine.n_iter, converged, damping)
            damping = min((1 + damping) / 2, self.max_damping)


class Ending(NamedTuple):
    n_iter: int
    converged: bool
    damping: float | None


class Run(NamedTuple):
    preference: float | Floats
    assignment: Assignment
    ending: Ending
    # The rows after each iteration, if the solver `records` them.
    exemplars: list[Indices]

    @property
    def n_clusters(self) -> int:
        return len(self.assignment.exemplars)


class Solver:
    """Keeps its engine between runs, so that what one run has measured serves the next."""

    def __init__(self, problem: Problem, schedule: Schedule, algorithm: str, records: bool) -> None:
        self.problem, self.schedule, self.records = problem, schedule, records
        self.distinct = DistinctRows.of(problem.first_copy, problem.weights)
        n, budget = len(self.distinct.firsts), problem.budget
        is_sparse = isinstance(problem, SparseProblem)
        dense_bytes = (32 if is_sparse else 24) * n * (n + 8)
        if algorithm == "matrix":
            budget.require(dense_bytes, f"every message of {n} points", "use algorithm='auto'")
        self.may_go_dense = algorithm != "low_memory" and budget.fits(dense_bytes)
        if not self.may_go_dense:  # before the preference, which takes a pass over the pairs
            budget.require(_BYTES_PER_POINT * n, f"passing messages among {n} points", _SUMMARISE)
        self.wants_dense = algorithm == "matrix" or (
            self.may_go_dense and n <= _DENSE_POINTS and not is_sparse
        )
        self.engine: Engine | None = None

    def _new_engine(self) -> Engine:
        problem, distinct, n = self.problem, self.distinct, len(self.distinct.firsts)
        if self.wants_dense:
            return DenseMessages(problem.dense_pairs(distinct), distinct.weights, problem.pool)
        max_stored = _DENSE_SHARE * n * n if self.may_go_dense else math.inf
        return problem.implicit_messages(
            distinct, problem.budget.limit - _BYTES_PER_POINT * n, max_stored
        )

    def _iterate(self, diagonal: Floats) -> tuple[Floats, Ending, list[Indices]]:
        """With each distinct row's evidence, and those that each iteration chose."""
        chosen: list[Indices] = []
        try:
            self.engine = self.engine or self._new_engine()
            self.engine.start(diagonal)
            ending = self.schedule.follow(self.engine, chosen if self.records else None)
            return self.engine.evidence(), ending, chosen
        except TooManyMessages:
            self.engine = None
        if not self.may_go_dense:
            raise MemoryError(
                f"the messages of {self.problem.n} points need more than max_memory, "
                f"{format_bytes(self.problem.budget.limit)}. Larger clusters store more: raise "
                f"max_memory or the preference, or {_SUMMARISE}"
            )
        self.wants_dense = True
        return self._iterate(diagonal)

    def run(self, preference: float | Floats) -> Run:
        problem, preferences = self.problem, np.broadcast_to(preference, self.problem.n)
        scale = max(
            problem.magnitude * float(problem.weights.max()), float(np.abs(preference).max())
        )
        if scale * problem.n > 1e300:
            raise ValueError(
                "the similarities or the preference overflow when summed; rescale them"
            )
        evidence, ending, chosen = self._iterate(
            with_ties_broken(problem, self.distinct.greatest(preferences))
        )
        assignment = close(problem, evidence[self.distinct.of_row], preferences)
        exemplars = [self.distinct.firsts[rows] for rows in chosen]
        return Run(preference, without_excess(problem, assignment, preferences), ending, exemplars)

    def require_room_for_messages(self) -> None:
        n_distinct = 0 if self.distinct.are_rows else len(self.distinct.firsts)
        need = 16 * self.problem.n**2 + 8 * n_distinct**2
        self.problem.budget.require(need, "keep_messages", "leave the messages out")

    def messages(self) -> tuple[Floats, Floats]:
        """Those of the last run, which use up the engine. Equal rows share theirs."""
        engine, self.engine, distinct = self.engine, None, self.distinct
        if isinstance(engine, ImplicitMessages):
            pairs = self.problem.dense_pairs(distinct)
            r, a = engine.matrices(fill(pairs, np.empty((engine.n, engine.n)), self.problem.pool))
        else:
            assert engine is not None
            r, a = engine.matrices()
        del engine
        r = distinct.by_rows(r)
        return r, distinct.by_rows(a)

    def search(self, count: int) -> Run:
        """The run that came nearest to this many clusters.

        The count falls roughly as a power of the preference's depth below the greatest similarity,
        so the search extrapolates, and then interpolates, on logarithmic scales.
        """
        top, middle, bottom = (self.problem.similarity_quantile(q) or 0.0 for q in (1, 0.5, 0))
        depth = (top - middle or top - bottom or abs(top) or 1.0) * float(
            self.problem.weights.mean()
        )
        runs: list[Run] = []
        sides: dict[bool, tuple[float, int]] = {}  # the last depth with too many, and with too few
        while True:
            runs.append(run := self.run(top - depth))
            is_stuck = len(sides) == 1 and [r.n_clusters for r in runs[-3:]] == [run.n_clusters] * 3
            if run.n_clusters == count or len(runs) == _MAX_SEARCH_RUNS or is_stuck:
                break
            sides[run.n_clusters > count] = depth, run.n_clusters
            if len(sides) == 1:
                step = min(
                    max(1.5 * abs(math.log(run.n_clusters / count)), 0.3 * 2 ** (len(runs) - 1)), 4
                )
                depth *= math.exp(step if run.n_clusters > count else -step)
                continue
            (shallow, many), (deep, few) = sides[True], sides[False]
            if deep / shallow < 1.01:
                break
            share = min(max(math.log(many / count) / math.log(many / few), 0.2), 0.8)
            depth = shallow * (deep / shallow) ** share
        return min(
            reversed(runs), key=lambda run: (not run.ending.converged, abs(run.n_clusters - count))
        )
