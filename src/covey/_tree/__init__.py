"""The tree of merges: the call that builds it, and all that can be asked of it."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "ordering")
