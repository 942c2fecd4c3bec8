"""What everything shares: threads, memory, instruction sets, saving, and small structures."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "vectors")
