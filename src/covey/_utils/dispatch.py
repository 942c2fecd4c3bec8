"""The choice of instruction set, made once at import."""

import os
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location

from covey._utils.thread_pool import supported_instruction_sets
from covey._utils.threads import usable_cores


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
    """Import each ``package.name`` from the library that was built for the chosen set."""
    library = find_spec(f"covey._utils.vector_{INSTRUCTION_SET}")
    assert library is not None
    for name in names:
        spec = spec_from_file_location(f"{package}.{name}", library.origin)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)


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
