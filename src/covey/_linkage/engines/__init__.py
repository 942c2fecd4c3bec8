"""The engines. Each takes a task and a space, and returns merges."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "chain")
