"""The tree of merges: its cuts, its leaf order and its export."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "ordering")
