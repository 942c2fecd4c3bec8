"""A result's state, the same that a pickle holds, as JSON and arrays. See docs/saving.md."""

import json
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from covey._utils import archive
from covey._utils.archive import Arrays, require_known_version
from covey._utils.arguments import as_count, require
from covey._utils.arrays import index_levels, with_index_levels
from covey._utils.extras import needs_extra
from covey._utils.files import FilePath
from covey._utils.saving import FORMAT_VERSION, Saved, check_state

# By tag, the values that are written as text: their type, and the ways there and back.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
    "time": (time, time.isoformat, time.fromisoformat),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}
# By name, the types of pandas that the standard library lacks, and the keywords that make them.
_OF_PANDAS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "Period": lambda period: {"ordinal": period.ordinal, "freq": period.freqstr},
    "Interval": lambda span: {"left": span.left, "right": span.right, "closed": span.closed},
    "Timedelta": lambda span: {"value": span.isoformat()},
    "Timestamp": lambda moment: {"ts_input": moment.isoformat()},
}


def _of_pandas(kind: str, keywords: dict[str, Any]) -> Any:
    require(kind in _OF_PANDAS, f"it names the unknown type {kind!r}")
    with needs_extra("pandas", f"a file whose names hold a {kind}"):
        import pandas as pd
    return getattr(pd, kind)(**keywords)


def _is_level(level: dict[str, Any]) -> bool:
    has_order = "categories" not in level or isinstance(level["ordered"], bool)
    return isinstance(level["name"], Hashable) and isinstance(level["dtype"], str) and has_order


def _as_bytes(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


class _Writer:
    def __init__(self) -> None:
        self.arrays: Arrays = {}
        # An array that is held twice is written once. Each is kept alive, for the sake of its id.
        self._written: dict[int, tuple[NDArray[Any], Any]] = {}

    def _array(self, array: NDArray[Any]) -> Any:
        if id(array) not in self._written:
            if array.dtype.hasobject:
                tag, stored = "objects", _as_bytes(self._list(array))
            else:
                tag, stored = "array", array.view(array.dtype.str)
            form: Any = {tag: (name := str(len(self.arrays)))}
            self.arrays[name] = stored
            if levels := index_levels(array):
                form = {"index": [form, self.plain(levels)]}
            self._written[id(array)] = array, form
        return self._written[id(array)][1]

    def _list(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) is str else self.plain(value) for value in values]

    def plain(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = float(value) if value.dtype.kind == "f" else value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, Saved):
            if not hasattr(value, "_check"):
                raise TypeError(f"a {type(value).__name__} has no form in a file; use pickle")
            check_state(value)
            public = next(kind for kind in type(value).__mro__ if kind.__module__ == "covey")
            return {"object": [public.__name__, self.plain(value.__getstate__()["attributes"])]}
        if isinstance(value, dict):
            return {"dict": [self._list(item) for item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": self._list(value)}
        if isinstance(value, list | range | set):
            return self._list(value)
        for tag, (kind, written, read) in _AS_TEXT.items():
            if isinstance(value, kind) and value == value and read(written(value)) == value:
                return {tag: written(value)}
        if type(value).__module__.startswith("pandas"):
            if (name := type(value).__name__) in _OF_PANDAS:
                return {"pandas": [name, self.plain(_OF_PANDAS[name](value))]}
            if name in ("NAType", "NaTType"):
                return None
        return self._array(np.asarray(value)) if getattr(value, "ndim", 0) else str(value)


class _Reader:
    def __init__(self, arrays: Arrays, kinds: Iterable[type[Saved]]) -> None:
        self.arrays, self.kinds = arrays, {kind.__name__: kind for kind in kinds}
        self.version = as_count(arrays["format_version"].item(), "format_version", least=6)
        require_known_version(self.version, FORMAT_VERSION, "the file was saved")
        self._objects: Arrays = {}

    def value_in(self, name: str) -> Any:
        return json.loads(self.arrays[name].tobytes(), object_hook=self._tagged)

    def _tagged(self, tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        match tag:
            case "array":
                return self.arrays[content]
            case "objects":
                if content not in self._objects:
                    self._objects[content] = np.fromiter(self.value_in(content), object)
                return self._objects[content]
            case "index":
                require(all(map(_is_level, content[1])), "an index is damaged")
                return with_index_levels(*content)
            case "pandas":
                return _of_pandas(*content)
            case "dict":
                return dict(content)
            case "tuple":
                return tuple(content)
            case "object":
                item = object.__new__(self.kinds[content[0]])
                item.__setstate__({"format_version": self.version, "attributes": content[1]})
                check_state(item)
                return item
        return _AS_TEXT[tag][2](content)


def save(result: Saved, path: FilePath, compress: bool = False) -> None:
    writer = _Writer()
    state = _as_bytes(writer.plain(result))
    head = {"format_version": np.array(FORMAT_VERSION), "result": state}
    archive.write(head | writer.arrays, path, compress)


def result_in(arrays: Arrays, kinds: Iterable[type[Saved]]) -> Any:
    """It makes no object but those of these public classes, and the parts that are `saved_as`."""
    return _Reader(arrays, kinds).value_in("result")
