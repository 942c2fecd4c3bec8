"""Clustering by density: HDBSCAN and DBSCAN."""
