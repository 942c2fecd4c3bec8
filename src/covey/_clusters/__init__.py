"""Clustering: the result of every cut and every flat method."""
