"""The quantized index: integer products prove most pairs far, and float64 decides the rest."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "rows", "scan")
