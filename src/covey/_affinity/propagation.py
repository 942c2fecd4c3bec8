"""The public functions of affinity propagation."""

import numpy as np

from covey._affinity.history import History
from covey._affinity.inputs import read_input
from covey._affinity.moves import ALL_KINDS, Neighborhood, ascended, with_count
from covey._affinity.preferences import resolve_preference, similarity_range
from covey._affinity.result import ExemplarClustering
from covey._affinity.solver import Schedule, Solver
from covey._distance.metrics.metric import MetricLike
from covey._utils.arguments import as_algorithm, as_count
from covey._utils.arrays import Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.warn import ConvergenceWarning, warn


def affinity_propagation(
    X: Table | None = None,
    *,
    similarities: Table | None = None,
    distances: Table | None = None,
    metric: MetricLike = "sqeuclidean",
    preference: float | str | Table | None = None,
    quantile: float | None = None,
    n_clusters: int | None = None,
    weights: Table | None = None,
    damping: float | None = None,
    raise_damping: bool | None = None,
    max_iter: int | None = None,
    convergence_iter: int = 100,
    polish: bool = False,
    keep_messages: bool = False,
    history: bool = False,
    algorithm: str = "auto",
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> ExemplarClustering:
    """Choose exemplars among the rows by passing messages (Frey and Dueck, 2007).

    Parameters
    ----------
    X, similarities, distances
        Exactly one. ``similarities[i, k]`` says how well k would represent i; from points or
        distances it is -d(i, k). A matrix may be asymmetric, and may forbid pairs by an infinite
        value or by being sparse.
    metric
        For points; a name, a `Metric` or a function of two rows.
    preference, quantile, n_clusters
        At most one. A higher preference gives more clusters; it is a number, one for each row, or
        the "median" (the default), "min" or a ``quantile`` of the finite similarities off the
        diagonal. ``n_clusters`` finds exactly that many.
    weights
        A positive weight for each row, which multiplies its similarities.
    damping
        The share of each old message that is kept, from 0 up to 1; by default 0.9. Unless you set
        it or ``max_iter``, it rises halfway to 1 whenever the run oscillates, until it converges.
    raise_damping
        True raises it with those set too: after each ``max_iter`` iterations, up to 0.99. False
        never does.
    max_iter, convergence_iter
        Stop once the exemplars have held for ``convergence_iter`` iterations, or else with a
        `ConvergenceWarning` after ``max_iter``, by default 1,000.
    polish
        Then add, drop and swap exemplars while that raises the net similarity.
    keep_messages
        Keep the n x n responsibilities and availabilities in the result.
    history
        Keep each iteration's exemplars and net similarity, as the result's `History`.
    algorithm
        "matrix" stores every message; "low_memory" follows the same iteration with the few that
        need storing; "auto" takes whichever is quicker and fits.
    max_memory
        The bytes that the messages may take; by default half of the machine's.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> result = covey.affinity_propagation([[0], [1], [2], [10], [11], [12]], n_clusters=2)
    >>> result.exemplars, result.labels
    (array([1, 4]), array([0, 0, 0, 1, 1, 1]))
    """
    rules = {"preference": preference, "quantile": quantile, "n_clusters": n_clusters}
    if len(given := [name for name, value in rules.items() if value is not None]) > 1:
        raise ValueError(f"give at most one of {', '.join(rules)}; got {' and '.join(given)}")
    schedule = Schedule.of(damping, raise_damping, max_iter, convergence_iter)
    budget = Budget.of(max_memory)

    with ThreadPool(n_jobs, progress, leading=0.1) as pool:
        problem, names, predictor, clustered = read_input(
            X, similarities, distances, metric, weights, pool, budget
        )
        solver = Solver(problem, schedule, as_algorithm(algorithm), bool(history))
        if keep_messages:
            solver.require_room_for_messages()
        if n_clusters is None:
            run = solver.run(resolve_preference(problem, preference, quantile, names))
        else:
            n_distinct = len(np.unique(problem.first_copy))
            if as_count(n_clusters, "n_clusters") > n_distinct:
                raise ValueError(
                    f"n_clusters must be from 1 to {n_distinct}, the number of distinct rows, "
                    f"not {n_clusters}"
                )
            run = solver.search(n_clusters)
            if keep_messages:
                run = solver.run(run.preference)
        assignment, preferences = run.assignment, np.broadcast_to(run.preference, problem.n)
        if n_clusters is not None:
            assignment = with_count(problem, assignment, preferences, n_clusters)
        if polish:
            kinds = ALL_KINDS if n_clusters is None else [Neighborhood.swaps]
            assignment = ascended(problem, assignment, preferences, kinds)
        messages = solver.messages() if keep_messages else None
        course = History.of(problem, run.exemplars, run.preference) if history else None

    if not run.ending.converged:
        remedies = "use polish=True"
        if not schedule.watches:
            remedies = f"leave out damping, max_iter and raise_damping, or {remedies}"
        warn(
            f"affinity propagation did not converge in {run.ending.n_iter} iterations, so its "
            f"clusters may be poor; {remedies}",
            ConvergenceWarning,
        )
    return ExemplarClustering(
        assignment,
        names,
        predictor(assignment.exemplars),
        clustered.copy(),
        preference=run.preference,
        ending=run.ending,
        messages=messages,
        history=course,
    )


def preference_range(
    X: Table | None = None,
    *,
    similarities: Table | None = None,
    distances: Table | None = None,
    metric: MetricLike = "sqeuclidean",
    exact: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[float, float]:
    """The preference below which one cluster is best, and that above which every row is its own.

    The first is a bound, found in quadratic time, unless ``exact`` asks for the point where one
    cluster and two are level, in cubic time. It is -inf if no row may represent all the others. The
    other arguments are `affinity_propagation`'s.

    >>> covey.preference_range([[0], [1], [10], [11]], exact=True)
    (-180.0, -1.0)
    """
    with ThreadPool(n_jobs, progress) as pool:
        given = read_input(X, similarities, distances, metric, None, pool, Budget.of(None))
        return similarity_range(given.problem, exact)
