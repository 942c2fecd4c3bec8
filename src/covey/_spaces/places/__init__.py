"""Places on a sphere, which are dense rows once they are unit vectors."""
