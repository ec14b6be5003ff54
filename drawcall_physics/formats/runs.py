"""Lists of different lengths, kept as one flat array and their sizes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def run_starts(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each list starts in the flat array."""
    return np.cumsum(sizes) - sizes


def spread(starts: NDArray[Any], sizes: NDArray[np.int64], step: int = 1) -> NDArray[np.int64]:
    """For each start, `size` numbers that count up from it by `step`."""
    shifts = np.repeat(starts - step * run_starts(sizes), sizes)
    places: NDArray[np.int64] = shifts + np.arange(0, step * len(shifts), step)
    return places
