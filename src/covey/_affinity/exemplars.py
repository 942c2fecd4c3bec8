"""From the messages' exemplars to clusters."""

from typing import NamedTuple

import numpy as np

from covey._affinity.problem import Problem
from covey._utils.arrays import Floats, Indices, index_range, least_in_groups


class Assignment(NamedTuple):
    exemplars: Indices
    labels: Indices
    # Each row's weighted distance to its exemplar; 0 for the exemplars.
    losses: Floats

    def net_similarity(self, preference: float | Floats) -> float:
        preferences = np.broadcast_to(preference, len(self.labels))
        return float(preferences[self.exemplars].sum() - self.losses.sum())


def assign(problem: Problem, exemplars: Indices) -> Assignment:
    """Send each row to its nearest exemplar. A row that none may represent becomes one."""
    _, distinct = np.unique(problem.first_copy[exemplars], return_index=True)
    exemplars = np.sort(exemplars[distinct])
    nearest, distances = problem.nearest(exemplars, 1)
    labels, losses = nearest[:, 0], distances[:, 0] * problem.weights
    labels[exemplars], losses[exemplars] = index_range(len(exemplars)), 0
    if labels.min() < 0:
        return assign(problem, np.concatenate([exemplars, np.flatnonzero(labels < 0)]))
    return Assignment(exemplars, labels, losses)


def recentred(problem: Problem, assignment: Assignment, preference: Floats) -> Assignment:
    """Move each exemplar to the best member of its cluster, and assign again."""
    count = len(assignment.exemplars)
    costs = problem.within_sums(assignment.labels, count) - (preference - preference.max())
    return assign(problem, least_in_groups(costs, assignment.labels, count))


def close(problem: Problem, evidence: Floats, preference: Floats) -> Assignment:
    """The closing step of Frey and Dueck. With no exemplar yet, the likeliest point is one."""
    exemplars = (
        np.flatnonzero(evidence > 0) if evidence.max() > 0 else np.array([evidence.argmax()])
    )
    return recentred(problem, assign(problem, exemplars), preference)
