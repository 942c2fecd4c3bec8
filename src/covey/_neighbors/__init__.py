"""NeighborIndex, the exact search, and its forms."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "wishes")
