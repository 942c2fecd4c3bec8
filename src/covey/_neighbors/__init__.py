"""Finder, the exact search, and its forms."""
