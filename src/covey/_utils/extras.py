"""Optional dependencies."""

# The extras import this, which cannot be done for the first time once the main thread has ended.
import concurrent.futures.thread  # noqa: F401
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Reword a failed import so that it names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{feature} needs {error.name}; install covey with its '{extra}' extra, covey[{extra}]",
            name=error.name,
        ) from error
