"""Rows, or any objects, under a user's own function."""
