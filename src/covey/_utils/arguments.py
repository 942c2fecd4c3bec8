"""Checks of scalar arguments and of plain conditions."""

import math
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from types import MappingProxyType

# Names that are less alike than this are other words, and not misspellings.
_TYPO = 0.75


def require(is_sound: object, flaw: str) -> None:
    if not is_sound:
        raise ValueError(flaw)


def as_count(value: object, name: str, *, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    count = int(value)
    if count < least or (most is not None and count > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be {bounds}, not {count}")
    return min(count, sys.maxsize // 8)  # any larger is as good, and kernels can hold this


def as_real(
    value: object,
    name: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
    infinite: bool = False,
) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if math.isnan(number):
        rule = "a number"
    elif math.isinf(number) and not infinite:
        rule = "finite"
    elif least is not None and number < least:
        rule = f"at least {least}"
    elif above is not None and number <= above:
        rule = f"greater than {above}"
    elif most is not None and number > most:
        rule = f"at most {most}"
    elif below is not None and number >= below:
        rule = f"less than {below}"
    else:
        return number
    raise ValueError(f"{name} must be {rule}, not {number}")


def as_choice(
    value: object,
    name: str,
    choices: Collection[str],
    aliases: Collection[str] = (),
    equals: Mapping[str, str] = MappingProxyType({}),
) -> str:
    """The error may suggest one of the `aliases`, or the call that `equals` another library's."""
    if isinstance(value, str) and value in choices:
        return value
    from difflib import get_close_matches  # which only an error needs

    nearest = get_close_matches(str(value).lower(), [*choices, *aliases, *equals], 1, _TYPO)
    if nearest and nearest[0] in equals:
        raise ValueError(f"unknown {name} {value!r}; the equal here is {name}={equals[nearest[0]]}")
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}{hint}")


def the_one_given(**arguments: object) -> str:
    """The name of the only argument that is not None."""
    given = [name for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        got = " and ".join(given) or "none"
        raise ValueError(f"give exactly one of {', '.join(arguments)}; got {got}")
    return given[0]


def as_algorithm(value: object) -> str:
    return as_choice(value, "algorithm", ("auto", "matrix", "low_memory"))


@contextmanager
def located(place: str) -> Iterator[None]:
    """Errors say where they were found."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}, {error}") from error
