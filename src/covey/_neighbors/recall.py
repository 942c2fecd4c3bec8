"""Recall: the share of the neighbors that a call asks its search to find."""

from dataclasses import dataclass

from covey._utils.arguments import as_real

# A tree's recall is about so many nearest of each row.
TREE_NEAREST = 15


@dataclass
class Recall:
    asked: float
    # It is about at least this many nearest.
    n_nearest: int = 1
    # Whether the search is to measure what it reached, and to write that here.
    is_judged: bool = False
    reached: float = 1.0
    # The search sets this, unless it was exact.
    is_used: bool = False
    # For a trial on a sample: the whole has this many times its rows, which slows the exact search.
    scale: float = 1.0

    @classmethod
    def of(cls, recall: float, n_nearest: int = 1, is_judged: bool = False) -> "Recall | None":
        """From a user's argument; None for the exact search."""
        asked = as_real(recall, "recall", above=0, most=1)
        return None if asked == 1 else cls(asked, n_nearest, is_judged)

    @classmethod
    def for_tree(cls, recall: float, is_judged: bool = True) -> "Recall | None":
        return cls.of(recall, TREE_NEAREST, is_judged)
