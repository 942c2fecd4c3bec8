"""Affinity propagation: preferences, messages and exemplars."""

from covey._utils.dispatch import load_vector_kernels

load_vector_kernels(__name__, "messages")
