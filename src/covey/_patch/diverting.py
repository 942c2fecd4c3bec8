"""Offering a function's calls to another first, by a statement at the start of its code.

The function stays the same object, so this reaches every module, dict and closure that holds it.
It keeps its lines and gains no frame, so its tracebacks, its warnings and joblib's caches of it are
as they were. Its decorators still run first.
"""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType
from typing import Any


@cache
def _with_offer(code: CodeType, name: str) -> CodeType:
    """It starts by calling the global `name` with its arguments, all as keywords."""
    lines, start = inspect.getsourcelines(code)
    # The block of an `if` may have any indent, as a method's source has.
    is_indented = lines[0][0].isspace()
    tree = ast.parse("\n" * (start - 1 - is_indented) + "if 1:\n" * is_indented + "".join(lines))
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    given = definition.args
    words = [f"{arg.arg}={arg.arg}" for arg in given.args + given.kwonlyargs]
    words += [f"**{given.kwarg.arg}"] if given.kwarg else []
    call = f"{name}({', '.join(words)})"
    offer = ast.parse(f"if (_result := {call}) is not NotImplemented: return _result").body[0]
    definition.body.insert(0, ast.increment_lineno(offer, definition.lineno - 1))
    made = compile(tree, code.co_filename, "exec", dont_inherit=True).co_consts
    (new,) = (c for c in made if isinstance(c, CodeType) and c.co_name == code.co_name)
    return new.replace(co_qualname=code.co_qualname)


def can_divert(function: object) -> bool:
    if not isinstance(function, FunctionType) or function.__closure__:
        return False
    code = function.__code__
    return not (code.co_posonlyargcount or code.co_flags & inspect.CO_VARARGS)


def divert(function: FunctionType, handler: Callable[..., Any]) -> None:
    """The handler returns NotImplemented to leave a call to the function. Putting its `__code__`
    back undoes this. The handler stays among its globals, for the calls that are under way."""
    code = function.__code__
    name = f"_covey_{code.co_name}_{code.co_firstlineno}"
    function.__globals__[name] = handler
    function.__code__ = _with_offer(code, name)
