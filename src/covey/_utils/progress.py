"""Progress: one bar for a whole call, which moves only forward, and shows the time that is left."""

from collections.abc import Iterator
from contextlib import contextmanager

_STEPS = 10_000
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}{postfix}]"
# The share of what is left that a stage takes, by its name. Any other leads up to one of the last.
_SHARES = dict.fromkeys(("checking", "mirroring"), 0.05)
_SHARES |= dict.fromkeys(("merging", "iterations", "resamples", "ordering", "similarities"), 1.0)


class Progress:
    """Places on the bar are shares of the call. A stage that leads up to another takes the
    `leading` share of what is left, but within a `part` it takes all of that."""

    def __init__(self, leading: float) -> None:
        from tqdm import tqdm  # slow to import, and seldom wanted

        # With no smoothing, the time that is left follows from all the time so far.
        self.bar = tqdm(desc="starting", total=_STEPS, bar_format=_FORMAT, miniters=0, smoothing=0)
        self.leading, self.place, self.end = leading, 0.0, 1.0
        self.stretch = 0.0, 0.0

    def stage(self, name: str) -> None:
        share = _SHARES.get(name, self.leading)
        self.stretch = self.place, share * (self.end - self.place)
        self.bar.set_description_str(name)

    def show(self, done: float, note: str = "") -> None:
        """That share of the stage."""
        self.place = max(self.place, self.stretch[0] + min(done, 1) * self.stretch[1])
        self.bar.set_postfix_str(note, refresh=False)
        self.bar.update(min(int(self.place * _STEPS), _STEPS - 1) - self.bar.n)

    @contextmanager
    def part(self, share: float) -> Iterator[None]:
        """Work that takes this share of what is left."""
        outer = self.end, self.leading
        self.end, self.leading = self.place + share * (self.end - self.place), 1.0
        self.stretch = self.place, 0.0
        yield
        self.place, (self.end, self.leading) = self.end, outer
        self.stretch = self.place, 0.0

    def close(self, is_done: bool) -> None:
        self.bar.set_postfix_str("", refresh=False)
        self.bar.update(is_done * (_STEPS - self.bar.n))
        self.bar.close()
