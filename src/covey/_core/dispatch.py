"""The choice of instruction set, made once at import."""

import os
import sys
from importlib import import_module

from covey._core.cpu import supported_instruction_sets
from covey._core.threads import usable_cores


def choose_instruction_set(requested: str | None, supported: list[str]) -> str:
    """The set that ``COVEY_SIMD`` names, or else the fastest."""
    if not requested:
        return supported[-1]
    if requested not in supported:
        raise ValueError(
            f"COVEY_SIMD={requested} is not an instruction set that this CPU has; "
            f"unset it or choose from {', '.join(supported)}"
        )
    return requested


INSTRUCTION_SET = choose_instruction_set(os.environ.get("COVEY_SIMD"), supported_instruction_sets())


def load_vector_kernels(package: str, *names: str) -> None:
    """Make each ``package.name`` importable as the build for the chosen instruction set."""
    for name in names:
        sys.modules[f"{package}.{name}"] = import_module(f"{package}.{name}_{INSTRUCTION_SET}")


def show_config() -> None:
    """Print the version, the instruction set in use and the default number of threads.

    >>> covey.show_config()
    covey ...
    instruction set: ...
    threads: ...
    """
    from importlib.metadata import version  # slow to import

    print(f"covey {version('covey')}")
    print(f"instruction set: {INSTRUCTION_SET} (of {', '.join(supported_instruction_sets())})")
    print(f"threads: {usable_cores()}")
