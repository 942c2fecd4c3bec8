"""Pairs, and what streams over it: fill, the nearest, quantiles and group sums."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "scans")
