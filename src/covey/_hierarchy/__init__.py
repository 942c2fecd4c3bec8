"""Linkage methods and merge engines: points or distances in, merges out."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "rows", "small")
