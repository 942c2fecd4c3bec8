"""The inverted index: sparse rows by column, so that a search reads only what a query shares."""

from covey._core.dispatch import load_vector_kernels

load_vector_kernels(__name__, "rarest_first")
