"""Metrics, distance tiles, neighbour search, graphs and scatter."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "group_pairs", "packets", "selection", "survey", "tiles")
