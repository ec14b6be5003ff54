"""What the last step had to do, and how long each part of it took."""

from collections.abc import Mapping
from dataclasses import dataclass, field

PHASES = "controls", "lookahead", "engine", "joints", "motion", "characters", "events"


@dataclass(frozen=True)
class WorldStats:
    """What the last step had to do, as `world.stats` gives it.

    awake_bodies: how many bodies are awake.
    contact_points: how many contact points the solver had.
    solver_iterations: the most substeps into which any part of the step was divided.
    phase_times: the wall time (s) of each phase of the step, without Python's listeners and
        callbacks. All are 0 if nothing was awake or edited. `==` ignores them.
    """

    awake_bodies: int
    contact_points: int
    solver_iterations: int
    phase_times: Mapping[str, float] = field(compare=False, repr=False)
