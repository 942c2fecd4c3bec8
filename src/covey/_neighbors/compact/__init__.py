"""The indexes of sparse rows, by their columns, and of bits, by their counts."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "search")
