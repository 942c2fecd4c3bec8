"""Rows of bits, stored by column, so that a row's overlaps with 512 others are counted at once."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "slices", "by_count")
