"""Metric, the table of metrics, and the terms that a tile accumulates."""
