"""Sparse rows under a named metric."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "sparse_table")
