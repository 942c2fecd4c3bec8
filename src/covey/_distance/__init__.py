"""PairwiseDistances, what streams over it, and the metrics."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "scans")
