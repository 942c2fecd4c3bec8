"""Rows of floats under a named metric, with or without gaps."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "tiles")
