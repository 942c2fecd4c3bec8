"""NeighborIndex, the search, and its forms."""
