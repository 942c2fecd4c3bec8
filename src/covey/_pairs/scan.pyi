# Scan is a base class for other kernels, and has no Python interface.
