"""The forms of ClusterStore, on which the merge loops run."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "matrix")
