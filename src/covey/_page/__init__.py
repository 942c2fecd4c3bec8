"""One HTML file in which to explore a result. Its scripts and styles are in static/."""
