"""The search at a stated recall: rows are cut into cells, and each meets only a few of those."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "joins")
