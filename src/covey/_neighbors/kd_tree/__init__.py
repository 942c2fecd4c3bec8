"""The search of a kd-tree, for coordinates under a norm or an angle."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "packets")
