"""Tables of numbers, times and categories, under Gower's distance."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "gower")
