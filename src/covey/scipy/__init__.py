"""SciPy's `hierarchy` and `distance` modules, with covey at work in the heavy calls."""

from covey._utils.extras import needs_extra

with needs_extra("scipy", "covey.scipy"):
    from covey.scipy import distance, hierarchy

__all__ = ["distance", "hierarchy"]
