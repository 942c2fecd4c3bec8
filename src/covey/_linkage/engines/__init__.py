"""The engines. Each takes the parameters and a dataset, and returns merges."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "chain")
