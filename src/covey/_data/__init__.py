"""Dataset, and a folder or a file for each kind of point."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "centres")
