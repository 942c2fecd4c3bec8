"""Tables of numbers, times and categories, under Gower's distance."""
