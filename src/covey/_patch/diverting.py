"""Sending a function's calls elsewhere, by changing its code in place.

The function stays the same object, so this reaches every module, dict and closure that holds it,
and it is pickled as ever. Its decorators still run first.
"""

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias

# It gets a copy of the function as it was, and a call's arguments. It gives the result, or
# NotImplemented to leave the call to that copy.
Handler: TypeAlias = Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]


def _diverted(*args: Any, _covey: tuple[Handler, Any], **kwargs: Any) -> Any:
    # This runs among the globals of another module.
    handler, original = _covey
    result = handler(original, args, kwargs)
    try:
        return original(*args, **kwargs) if result is NotImplemented else result
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        raise  # which does not add this frame again


def divert(decorated: Any, handler: Handler) -> Callable[[], None]:
    """Returns what undoes it. Each step leaves the function sound for other threads."""
    function = inspect.unwrap(decorated)
    if not isinstance(function, FunctionType) or function.__closure__:  # whose code is fixed
        return lambda: None
    code, defaults = function.__code__, function.__kwdefaults__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__)
    original.__kwdefaults__, original.__annotations__ = defaults, function.__annotations__
    original.__qualname__ = function.__qualname__
    # For `help`, and for scikit-learn's checks of the arguments.
    vars(function).update(__wrapped__=original, __signature__=inspect.signature(original))
    function.__kwdefaults__ = {**(defaults or {}), "_covey": (handler, original)}
    function.__code__ = _diverted.__code__

    def restore() -> None:
        function.__code__ = code
        function.__kwdefaults__ = defaults
        del vars(function)["__wrapped__"], vars(function)["__signature__"]

    return restore
