"""What a pickle holds: a public class, and a versioned dict of plain values and arrays.

A private object inside it is written as a dict of its fields under a fixed tag, so files and
classes can move. The tags and the names of fields and attributes are the format: to change one,
raise FORMAT_VERSION and add the step to _released.py.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, TypeAlias, TypeVar

FORMAT_VERSION = 4
State: TypeAlias = dict[str, Any]

# By version, what takes the state of the named class to the next. Version 0 had no number.
UPGRADES: dict[int, Callable[[str, State], State]] = {}

_TAG = "covey_part"
_PART_OF_TAG: dict[str, Any] = {}
_TAG_OF_PART: dict[type, str] = {}
_Part = TypeVar("_Part", bound=type)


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


def _unpacked(value: Any) -> Any:
    if type(value) is not dict or _TAG not in value:
        return value
    return _PART_OF_TAG[value[_TAG]](**{k: _unpacked(v) for k, v in value.items() if k != _TAG})


class Saved:
    """The base of a public class that pickles in this format."""

    # Attributes that are worked out again when they are needed.
    _unsaved: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> State:
        kept = {k: _packed(v) for k, v in vars(self).items() if k not in self._unsaved}
        return {"format_version": FORMAT_VERSION, "attributes": kept}

    def __setstate__(self, state: State) -> None:
        version = state.get("format_version", 0)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled in a newer format, version {version}, "
                f"and this covey reads up to version {FORMAT_VERSION}; upgrade covey"
            )
        attributes = state["attributes"] if version else state
        for step in range(version, FORMAT_VERSION):
            for kind in type(self).__mro__:
                attributes = UPGRADES[step](kind.__name__, attributes)
        vars(self).update({name: _unpacked(value) for name, value in attributes.items()})


def publish(module: dict[str, Any]) -> None:
    """Make a module, given by its globals, the name under which its exports are pickled."""
    for name in module["__all__"]:
        module[name].__module__ = module["__name__"]
