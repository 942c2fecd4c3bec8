"""SciPy's ties: the quick engines as long as nothing is tied, and else SciPy's own way."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey._data.dataset import Dataset
from covey._distance.pairwise import PairwiseDistances, fill
from covey._distance.scans import MatrixDistances
from covey._linkage import plan
from covey._linkage.build import build_linkage, up_to_max_height
from covey._linkage.engines.chain import follow_chain, follow_heap, grow_from_first
from covey._linkage.merges import Merges, safe_scale
from covey._linkage.merging import Tied, TieTolerance
from covey._linkage.methods import Update
from covey._linkage.params import LinkageParams
from covey._utils.arrays import Floats

# A centre rounds at the size of the coordinates, and SciPy's cosine at 1, whatever the height.
_SLACK_PER_MAGNITUDE = 2.0**-49


def untied_linkage(params: LinkageParams, dataset: Dataset) -> Floats | None:
    """The only tree that there is, under any standard method; None if a tie allows another."""
    slack = 0 if dataset.is_stored else _SLACK_PER_MAGNITUDE * dataset.pairs().magnitude
    try:
        Z = build_linkage(replace(params, slack=slack), dataset)
        TieTolerance(slack).require_distinct(Z[:, 2])
    except Tied:
        return None
    return Z


def _scipys_merges(params: LinkageParams, pairs: PairwiseDistances) -> Merges:
    """In order. The distances may be negative, unless the method squares them."""
    method, n, pool = params.method, params.n, params.pool
    params.budget.require(
        plan.chain_bytes(method, n),
        f"{method.name} linkage of {n} points with SciPy's ties",
        "pass ties='any'",
    )
    is_stored = isinstance(pairs, MatrixDistances)
    if not is_stored and plan.chains_on_matrix(params, pairs):
        condensed = fill(pairs, np.empty(math.comb(n, 2)), pool)
        pairs, is_stored = MatrixDistances(condensed, n, True, pairs.magnitude), True
    scale = safe_scale(method.squared, pairs.magnitude)
    if not method.reducible:
        return Merges(*follow_heap(pairs, is_stored, method.update, scale, pool))
    if method.update == Update.SINGLE:
        merges = Merges(*grow_from_first(pairs, is_stored, pool))
    else:
        merges = Merges(*follow_chain(pairs, is_stored, method.update, scale, pool))
    # As there, a merge that rounding left below its child goes first.
    return merges.take(merges.heights.argsort(kind="stable"))


class ScipysTree(NamedTuple):
    Z: Floats
    # It was built in SciPy's way, so the sides of each merge are those of SciPy's loop.
    is_chained: bool


def scipys_linkage(
    params: LinkageParams,
    dataset: Dataset | None,
    scipys_pairs: Callable[[], PairwiseDistances],
    keeps_sides: bool = False,
) -> ScipysTree:
    """`scipys_pairs` gives the distances, rounded as SciPy rounds them. Negative distances
    have no dataset, as only the chain takes them."""
    if dataset is not None and plan.hopes_for_no_ties(params, dataset):
        Z = untied_linkage(params, dataset)
        if Z is not None:
            return ScipysTree(Z, False)
    merges = _scipys_merges(params, scipys_pairs())
    return ScipysTree(up_to_max_height(params, merges, keeps_sides), True)
