"""The asv suite: covey's own time and peak memory."""
