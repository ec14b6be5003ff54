"""Runs a test on a sample case, and then on seeded variations of it.

DRAWCALL_SWEEP=20 runs twenty times as many.
"""

import math
import os

import numpy as np
import pytest
from gauntlet import things

from drawcall_physics import Quaternion


class Draw:
    """Gives each `sample` for seed 0, and a random value in its place for any other."""

    def __init__(self, seed):
        self.rng, self.is_sample = np.random.default_rng(seed), seed == 0

    def __call__(self, sample, low, high):
        """Log-uniform if the range is positive."""
        if self.is_sample:
            return sample
        return things.log_uniform(self.rng, low, high) if low > 0 else self.rng.uniform(low, high)

    def count(self, sample, low, high):
        return sample if self.is_sample else int(self.rng.integers(low, high + 1))

    def heading(self):
        """A turn about Y."""
        return Quaternion.from_y_rotation(self(0, 0, math.tau))

    def turn(self):
        return Quaternion() if self.is_sample else Quaternion(things.any_turn(self.rng, 0))


def sweep(count):
    """Gives the test a fresh `draw`."""
    seeds = range(count * int(os.environ.get("DRAWCALL_SWEEP", "1")))
    return pytest.mark.parametrize("draw", seeds, indirect=True)
