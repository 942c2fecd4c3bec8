"""Rows under a user's own function."""
