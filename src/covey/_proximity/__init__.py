"""The public functions of proximity: distances, graphs and scatter."""
