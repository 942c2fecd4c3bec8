"""Giving clusters an earlier run's ids, by the matching that keeps most rows under theirs."""

import numpy as np

from covey._clusters.clustered import LabelledRows
from covey._inputs.names import is_counting, or_counting, places_among
from covey._utils.arrays import Indices, Table, group_totals, index_range, renumbered, run_starts
from covey._utils.graph_walks import heaviest_matching


def _as_ids(ids: Table | None, count: int) -> Indices:
    given = index_range(count) if ids is None else np.asarray(ids)
    if given.shape != (count,) or (count and given.dtype.kind not in "iu"):
        raise ValueError(
            f"ids must hold a whole number for each of the {count} earlier clusters, not "
            f"{given.dtype} of shape {given.shape}"
        )
    is_in_range = not count or 0 <= given.min() <= given.max() < np.iinfo(np.intp).max // 2
    if not is_in_range or len(np.unique(given)) < count:
        raise ValueError("ids must be distinct, and from 0 to 2**62")
    return given.astype(np.intp)


def _earlier_labels(ours: LabelledRows, theirs: LabelledRows) -> Indices:
    """For each of our rows, or -1."""
    own, other = (or_counting(rows.names, rows.clustered.names) for rows in (ours, theirs))
    if own is None or other is None:
        if len(ours.labels) != len(theirs.labels):
            raise ValueError(
                f"this result has {len(ours.labels)} rows and previous has {len(theirs.labels)}, "
                "and they do not both have names by which to match them; cluster frames with an "
                "index, or assign each result's names"
            )
        return theirs.labels
    places = places_among(own, other, "previous")
    if places.max() < 0 and not (is_counting(own) and is_counting(other)):
        raise ValueError(
            "previous has no row with the name of one of these; to match by where the rows lie, "
            "pass previous = Clustering.from_labels(previous.predict(X)), with ids=previous.classes"
        )
    return renumbered(places, theirs.labels)


def matched_ids(
    ours: LabelledRows, count: int, theirs: LabelledRows, n_earlier: int, ids: Table | None
) -> Indices:
    known, before = _as_ids(ids, n_earlier), _earlier_labels(ours, theirs)
    rows = np.flatnonzero((ours.labels >= 0) & (before >= 0))
    pairs, places = np.unique(ours.labels[rows] * n_earlier + before[rows], return_inverse=True)
    shared = group_totals(places, ours.clustered.sizes(len(before))[rows])
    clusters, earlier = np.divmod(pairs, max(n_earlier, 1))
    starts = run_starts(np.bincount(clusters, minlength=count))
    found = renumbered(heaviest_matching(starts, earlier, shared, n_earlier), known)
    found[found < 0] = known.max(initial=-1) + 1 + np.arange(np.count_nonzero(found < 0))
    return found
