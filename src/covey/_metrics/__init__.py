"""Metric, the table of metrics, and the terms that a tile accumulates."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "unit_rows")
