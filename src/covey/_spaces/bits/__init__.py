"""Rows of bits under a binary metric."""

from covey._core.dispatch import load_vector_kernels
from covey._neighbors import sliced  # noqa: F401  (whose kernels this one needs)

load_vector_kernels(__name__, "counted")
