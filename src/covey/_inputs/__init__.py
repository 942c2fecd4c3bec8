"""Users' tables, matrices, graphs and names in; checked arrays out."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "matrix_stats")
