"""BIRCH: clustering features, their tree, the four phases and the saved format."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "growth")
