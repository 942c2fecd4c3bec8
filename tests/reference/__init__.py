"""Slow versions that read like the formulas. They import nothing from covey."""
