"""Linkage: a dataset in, a linkage matrix out. plan.py chooses among the engines."""
