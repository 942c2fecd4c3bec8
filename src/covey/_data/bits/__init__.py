"""Rows of bits under a binary metric."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "slices")
