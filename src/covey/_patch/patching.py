"""`patch` and `unpatch`: which functions are diverted, and when."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from operator import attrgetter
from pkgutil import resolve_name
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any

from covey._patch import report
from covey._patch.diverting import can_divert, divert

# By a peer's module, its functions and their counterparts in this folder. A counterpart takes the
# same arguments. It gives the peer's result, or raises one of `_LEFT` with the reason.
_COUNTERPARTS = {
    "scipy.cluster.hierarchy": {
        "linkage": "for_scipy:linkage",
        "cophenet": "for_scipy:cophenet",
        "cut_tree": "for_scipy:cut_tree",
        "optimal_leaf_ordering": "for_scipy:optimal_leaf_ordering",
    },
    "scipy.spatial.distance": {"pdist": "for_scipy:pdist", "cdist": "for_scipy:cdist"},
    "fastcluster": {
        "linkage": "for_fastcluster:linkage",
        "linkage_vector": "for_fastcluster:linkage_vector",
    },
    "sklearn.cluster": {
        "ward_tree": "for_sklearn:ward_tree",
        "linkage_tree": "for_sklearn:linkage_tree",
        "_affinity_propagation._affinity_propagation": "for_sklearn:propagate",
        "Birch.fit": "for_sklearn:birch",
        "DBSCAN.fit": "for_density:dbscan",
        "_hdbscan.hdbscan._hdbscan_prims": "for_density:hdbscan_of_rows",
        "_hdbscan.hdbscan._hdbscan_brute": "for_density:hdbscan_of_matrix",
    },
}
# By the first part of a function's name, the clusterer that the report names in its place.
_CLUSTERERS = {
    "ward_tree": "AgglomerativeClustering",
    "linkage_tree": "AgglomerativeClustering",
    "_affinity_propagation": "AffinityPropagation",
    "_hdbscan": "HDBSCAN",
}
# A MemoryError is covey's refusal, and an ImportError comes from a peer that is too old for it.
_LEFT = (TypeError, ValueError, MemoryError, ImportError)
# Each has `get_preparation_data`, whose result a new worker process unpickles first.
_SPAWNERS = ("multiprocessing.spawn", "joblib.externals.loky.backend.spawn")

_lock = RLock()
# The functions are diverted while there is a patch.
_patches: set["Patch"] = set()
_originals: dict[FunctionType, CodeType] = {}


def _offering(module: str, name: str) -> Callable[..., Any]:
    first = name.partition(".")[0]
    label = f"{module}.{_CLUSTERERS.get(first, first)}"
    ours = cache(partial(resolve_name, f"covey._patch.{_COUNTERPARTS[module][name]}"))

    def offer(**arguments: Any) -> Any:
        try:
            result = ours()(**arguments)
        except _LEFT as reason:
            report.note(label, reason)
            return NotImplemented
        report.note(label, None)
        return result

    return offer


class _Call(partial[Any]):
    """It is made where it is unpickled."""

    def __reduce__(self) -> Any:
        return self.func, self.args


def _patch_worker(log: str | None) -> None:
    report.log = log
    patch()


def _with_patch(prepare: FunctionType) -> Callable[..., Any]:
    original = FunctionType(prepare.__code__, prepare.__globals__)

    def prepared(**arguments: Any) -> Any:
        """The path comes first, as the worker may need it to find covey."""
        path = _Call(setattr, _Call(import_module, "sys"), "path", sys.path)
        return {"covey": [path, _Call(_patch_worker, report.log)], **original(**arguments)}

    return prepared


def _divert(module: ModuleType, name: str) -> None:
    """A mock is passed over, as is what another version lacks, or has no source for."""
    with suppress(AttributeError, OSError):
        function, peer = inspect.unwrap(attrgetter(name)(module)), module.__name__
        is_theirs = function.__globals__["__name__"].startswith(peer)
        if is_theirs and can_divert(function) and function not in _originals:
            code = function.__code__
            divert(function, _with_patch(function) if peer in _SPAWNERS else _offering(peer, name))
            _originals[function] = code


def _divert_in(module: ModuleType) -> None:
    with _lock:
        if _patches:
            for name in _COUNTERPARTS.get(module.__name__, ["get_preparation_data"]):
                _divert(module, name)


def _end(patches: set["Patch"]) -> None:
    with _lock:
        _patches.difference_update(patches)
        while _originals and not _patches:
            function, code = _originals.popitem()
            function.__code__ = code


class Patch:
    """What `patch` returns. The end of its ``with`` ends it, and no other patch."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        _end({self})

    def __repr__(self) -> str:
        return f"<covey's patch, {'on' if self in _patches else 'ended'}>"


def patch() -> Patch:
    """Run SciPy's, scikit-learn's and fastcluster's clustering on covey, with their own results.

    It holds until `unpatch`, or the end of its ``with``: in every thread, in libraries that were
    imported earlier, and in the worker processes that joblib and multiprocessing start meanwhile.
    A call that covey cannot match goes to the original.

    >>> from scipy.cluster.hierarchy import linkage
    >>> with covey.patch():
    ...     linkage([[0], [1], [5]], "average")
    array([[0. , 1. , 1. , 2. ],
           [2. , 3. , 4.5, 3. ]])
    """
    from wrapt import register_post_import_hook  # slow to import

    with _lock:
        _patches.add(new := Patch())
    for name in (*_COUNTERPARTS, *_SPAWNERS):
        if name in sys.modules:
            import_module(name)  # which waits, should another thread be importing it
        register_post_import_hook(_divert_in, name)
    return new


def unpatch() -> None:
    """End every `patch`. With none, it does nothing.

    >>> covey.unpatch()
    """
    _end(_patches)
