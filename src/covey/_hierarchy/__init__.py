"""Linkage: a space in, a tree out. plan.py chooses among the engines."""
