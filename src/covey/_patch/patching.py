"""`patch` and `unpatch`: which functions are diverted, and when."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from operator import attrgetter
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from covey._patch import report
from covey._patch.diverting import can_divert, divert


class _Target(NamedTuple):
    # In the peer's module, and in the report.
    name: str
    label: str
    # The file in this folder, and its function that takes the same arguments. That raises one of
    # `_LEFT` with the reason, unless its result is the peer's.
    file: str
    function: str


def _functions(module: str, file: str, *names: str) -> dict[str, list[_Target]]:
    return {module: [_Target(name, f"{module}.{name}", file, name) for name in names]}


def _clusterer(file: str, name: str, **functions: str) -> list[_Target]:
    return [_Target(own, f"sklearn.cluster.{name}", file, ours) for ours, own in functions.items()]


_TARGETS = {
    **_functions(
        "scipy.cluster.hierarchy",
        "for_scipy",
        *("linkage", "cophenet", "cut_tree", "optimal_leaf_ordering"),
    ),
    **_functions("scipy.spatial.distance", "for_scipy", "pdist", "cdist"),
    **_functions("fastcluster", "for_fastcluster", "linkage", "linkage_vector"),
    "sklearn.cluster": [
        *_clusterer(
            "for_sklearn",
            "AgglomerativeClustering",
            ward_tree="ward_tree",
            linkage_tree="linkage_tree",
        ),
        *_clusterer(
            "for_sklearn",
            "AffinityPropagation",
            propagate="_affinity_propagation._affinity_propagation",
        ),
        *_clusterer("for_sklearn", "Birch", birch="Birch.fit"),
        *_clusterer("for_density", "DBSCAN", dbscan="DBSCAN.fit"),
        *_clusterer(
            "for_density",
            "HDBSCAN",
            hdbscan_of_rows="_hdbscan.hdbscan._hdbscan_prims",
            hdbscan_of_matrix="_hdbscan.hdbscan._hdbscan_brute",
        ),
    ],
}
# A MemoryError is covey's refusal, and an ImportError comes from a peer that is too old for it.
_LEFT = (TypeError, ValueError, MemoryError, ImportError)
# Each has `get_preparation_data`, whose result a new worker process unpickles first.
_SPAWNERS = ("multiprocessing.spawn", "joblib.externals.loky.backend.spawn")

_lock = RLock()
# The functions are diverted while there is a patch.
_patches: set["Patch"] = set()
_originals: dict[FunctionType, CodeType] = {}


def _offering(target: _Target) -> Callable[..., Any]:
    @cache
    def ours() -> Any:
        return getattr(import_module(f"covey._patch.{target.file}"), target.function)

    def offer(**arguments: Any) -> Any:
        try:
            result = ours()(**arguments)
        except _LEFT as reason:
            report.note(target.label, reason)
            return NotImplemented
        report.note(target.label, None)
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


def _divert(module: ModuleType, name: str, target: _Target | None) -> None:
    """A mock is passed over, as is what another version lacks, or has no source for."""
    with suppress(AttributeError, OSError):
        function = inspect.unwrap(attrgetter(name)(module))
        is_theirs = function.__globals__["__name__"].startswith(module.__name__)
        if is_theirs and can_divert(function) and function not in _originals:
            code = function.__code__
            divert(function, _with_patch(function) if target is None else _offering(target))
            _originals[function] = code


def _divert_in(module: ModuleType) -> None:
    with _lock:
        if _patches and module.__name__ in _SPAWNERS:
            _divert(module, "get_preparation_data", None)
        for target in _TARGETS.get(module.__name__, []) if _patches else []:
            _divert(module, target.name, target)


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
    for name in (*_TARGETS, *_SPAWNERS):
        if name in sys.modules:
            import_module(name)  # which waits, should another thread be importing it
        register_post_import_hook(_divert_in, name)
    return new


def unpatch() -> None:
    """End every `patch`. With none, it does nothing.

    >>> covey.unpatch()
    """
    _end(_patches)
