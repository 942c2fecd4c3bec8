"""NeighborIndex, the exact search, and its forms."""
