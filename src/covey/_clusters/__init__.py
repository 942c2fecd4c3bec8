"""Clustering, the result of every flat method: reading it, refining it and placing new rows."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "swaps")
