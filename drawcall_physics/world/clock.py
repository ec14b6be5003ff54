"""Turns elapsed time into whole fixed steps."""

# In steps. Without it, 144 frames of 1/144 s could sum to just under 60 steps.
_ROUNDING = 1e-6


class Clock:
    """Counts in steps, not seconds, so that whole steps stay exact."""

    def __init__(self, completed: int = 0, banked: float = 0.0, dropped: int = 0) -> None:
        self.completed, self.banked, self.dropped = completed, banked, dropped

    def bank(self, elapsed: float) -> int:
        """Add `elapsed` steps of time, and take out the whole ones."""
        total = self.banked + elapsed
        due = int(total + _ROUNDING)
        self.banked = total - due
        return due

    @property
    def alpha(self) -> float:
        return max(self.banked, 0.0)
