"""What the figures and the page both show: tables in order, annotations, and points on a plane."""
