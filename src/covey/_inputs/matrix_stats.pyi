from typing import Any

from numpy.typing import NDArray

from covey._utils.thread_pool import ThreadPool

def matrix_stats(
    matrix: NDArray[Any], pool: ThreadPool
) -> tuple[float, float, float, float, bool]: ...
