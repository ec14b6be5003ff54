"""What a world is set up with."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SPEED
from drawcall_physics.math.transform import Vec

# A world tells this very object from an equal gravity that its program has chosen.
DEFAULT_GRAVITY = (0, -9.81, 0)

_LONGEST_FRAME = 0.25  # s that an update simulates in full, unless max_substeps is given


@dataclass(frozen=True)
class SleepSettings:
    """A body may sleep after `time` (s) below both `linear` (m/s) and `angular` (rad/s).

    One that is still drifting or gathering speed stays awake, unless that threshold is raised.
    """

    linear: float = 0.025
    angular: float = 0.05
    time: float = 0.5

    def __post_init__(self) -> None:
        for name, low in (("linear", 0), ("angular", 0), ("time", 1e-6)):
            value = checks.number(getattr(self, name), name, None, low, MAX_SPEED)
            object.__setattr__(self, name, value)


class WorldOptions(NamedTuple):
    gravity: Vec
    fixed_delta: float
    max_substeps: int
    solver_iterations: int | None
    sleep: SleepSettings | None
    threads: int | None


def checked_options(
    gravity: Any, fixed_delta: Any, max_substeps: Any, iterations: Any, sleep: Any, threads: Any
) -> WorldOptions:
    if not isinstance(sleep, SleepSettings | bool):
        raise checks.wrong_type(sleep, "sleep", "True, False or a SleepSettings")
    fixed_delta = checks.number(fixed_delta, "fixed_delta", None, 1e-6, 1)
    if max_substeps is None:
        max_substeps = max(5, math.ceil(_LONGEST_FRAME / fixed_delta))
    return WorldOptions(
        checked_gravity(gravity),
        fixed_delta,
        checks.integer(max_substeps, "max_substeps", None, 1, 10**6),
        iterations if iterations is None else _checked_iterations(iterations),
        SleepSettings() if sleep is True else sleep or None,
        checked_threads(threads),
    )


def _checked_iterations(iterations: Any) -> int:
    return checks.integer(iterations, "solver_iterations", None, 1, 1000)


def checked_threads(threads: Any) -> int | None:
    return None if threads is None else checks.integer(threads, "threads", None, 1, 256)


def checked_gravity(gravity: Any) -> Vec:
    return checks.vector(gravity, "gravity", None, MAX_SPEED)
