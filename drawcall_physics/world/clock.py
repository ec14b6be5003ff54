"""Turns elapsed time into whole fixed steps."""

# In steps. Without it, 144 frames of 1/144 s could sum to just under 60 steps.
_ROUNDING = 1e-6


class Clock:
    """Counts in steps, not seconds, so that whole steps stay exact."""

    def __init__(self, completed: int = 0, accumulated: float = 0.0, dropped: int = 0) -> None:
        self.completed, self.accumulated, self.dropped = completed, accumulated, dropped

    def accumulate(self, elapsed: float) -> int:
        """Add `elapsed` steps of time, and take out the whole ones."""
        total = self.accumulated + elapsed
        due = int(total + _ROUNDING)
        self.accumulated = total - due
        return due

    @property
    def alpha(self) -> float:
        return max(self.accumulated, 0.0)
