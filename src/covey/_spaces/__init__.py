"""Space, and a folder or a file for each kind of point."""
