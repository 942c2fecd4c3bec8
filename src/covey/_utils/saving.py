"""What a pickle or a saved file holds: a public class, and a versioned dict of plain values.

A private object inside it is written as a dict of its fields under a fixed tag, so files and
classes can move. The tags and the names of fields and attributes are the format: to change one,
raise FORMAT_VERSION and add the step to _released.py.

Anyone can write a file, so what is read from one must have the types that its class annotates, and
pass its `_check` of all that kernels rely on.
"""

import copy
from collections.abc import Callable
from dataclasses import fields
from itertools import product
from numbers import Integral, Real
from types import UnionType
from typing import (
    Any,
    ClassVar,
    Self,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from covey._utils.archive import require_known_version
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names

FORMAT_VERSION = 7
State: TypeAlias = dict[str, Any]

# By released version, what takes the state of the named class to the next. Version 0 had no number.
UPGRADES: dict[int, Callable[[str, State], State]] = {}

_TAG = "covey_part"
_PART_OF_TAG: dict[str, Any] = {}
_TAG_OF_PART: dict[type, str] = {}
_Part = TypeVar("_Part", bound=type)
_CELL_TYPES: dict[Any, Any] = {Floats: np.float64, Indices: np.intp, Names: np.generic}
_SCALAR_TYPES: dict[Any, Any] = {int: Integral, float: Real, bool: bool | np.bool_, Any: object}


def saved_as(tag: str) -> Callable[[_Part], _Part]:
    """Marks a private dataclass that results hold."""

    def register(kind: _Part) -> _Part:
        _PART_OF_TAG[tag], _TAG_OF_PART[kind] = kind, tag
        return kind

    return register


def _packed(value: Any) -> Any:
    if type(value) not in _TAG_OF_PART:
        return value
    plain = {field.name: _packed(getattr(value, field.name)) for field in fields(value)}
    return {_TAG: _TAG_OF_PART[type(value)]} | plain


def unpacked(value: Any) -> Any:
    if type(value) is not dict or _TAG not in value:
        return value
    return _PART_OF_TAG[value[_TAG]](**{k: unpacked(v) for k, v in value.items() if k != _TAG})


def _conforms(value: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind in (UnionType, Union):
        return any(_conforms(value, option) for option in get_args(hint))
    if hint in _CELL_TYPES:
        is_array = isinstance(value, np.ndarray) and value.ndim > 0
        return is_array and np.issubdtype(value.dtype, _CELL_TYPES[hint])
    return not isinstance(kind, type) or isinstance(value, _SCALAR_TYPES.get(kind, kind))


def check_state(item: Any) -> None:
    """Of a public object or a part, with the parts that it holds."""
    for name, hint in get_type_hints(type(item)).items():
        value = getattr(item, name)
        require(_conforms(value, hint), f"{name} has the wrong type, {type(value).__name__}")
        if type(value) in _TAG_OF_PART or isinstance(value, Saved):
            check_state(value)
    if hasattr(item, "_check"):
        item._check()


class Saved:
    """The base of a public class that pickles in this format."""

    # Attributes that are worked out again when they are needed.
    _unsaved: ClassVar[tuple[str, ...]] = ()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It is whole, though a pickle may leave out the rows."""
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> State:
        kept = {k: _packed(v) for k, v in vars(self).items() if k not in self._unsaved}
        return {"format_version": FORMAT_VERSION, "attributes": kept}

    def __setstate__(self, state: State) -> None:
        version = state.get("format_version", 0)
        require_known_version(version, FORMAT_VERSION, f"this {type(self).__name__} was pickled")
        require(version in (*UPGRADES, FORMAT_VERSION), f"no release wrote format {version}")
        attributes = state["attributes"] if version else state
        for step, kind in product(sorted(UPGRADES), type(self).__mro__):
            if step >= version:
                attributes = UPGRADES[step](kind.__name__, attributes)
        vars(self).update({name: unpacked(value) for name, value in attributes.items()})


def publish(module: dict[str, Any]) -> None:
    """Make a module, given by its globals, the name under which its exports are pickled."""
    for name in module["__all__"]:
        module[name].__module__ = module["__name__"]
