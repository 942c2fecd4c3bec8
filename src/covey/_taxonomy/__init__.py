"""Taxonomies: nested clusters that take new rows under the same ids."""
