"""What the last step had to do, and how long each part of it took."""

from collections.abc import Mapping
from dataclasses import dataclass, field

PHASES = "controls", "lookahead", "engine", "joints", "motion", "characters", "events"


@dataclass(frozen=True)
class WorldStats:
    """Awake bodies, the solver's contact points, and the most substeps that the last step took.

    phase_times: the wall time (s) of each phase of the last step, without Python's listeners and
        callbacks. All are 0 if nothing was awake or edited. Two stats compare equal without them.
    """

    awake_bodies: int
    contact_points: int
    solver_iterations: int
    phase_times: Mapping[str, float] = field(compare=False, repr=False)
