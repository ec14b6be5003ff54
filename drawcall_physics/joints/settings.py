"""A joint's changeable settings, in one immutable record."""

import math
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

from drawcall_physics.math.limits import MAX_COORDINATE, MAX_SPEED
from drawcall_physics.math.transform import ONE, Rigid, Transform, Vec
from drawcall_physics.runtime.settings import Flag, number
from drawcall_physics.state.codec import stored_as

UNMIRRORED = ONE, ONE


@stored_as("joint settings")
class JointSettings(NamedTuple):
    """The names and defaults are part of the formats of snapshots and saved worlds."""

    frames: tuple[Rigid | None, Rigid | None]  # as given; both are set once it is prepared
    enabled: Flag
    collide_connected: Flag
    break_force: Annotated[float | None, number(0, infinite=True)]
    break_torque: Annotated[float | None, number(0, infinite=True)]
    measure: Flag
    limits: Any = None  # each kind has its own
    start_distance: float | None = None  # between the anchors, when the frames were captured
    automatic: bool = False  # whether the frames came from the node
    gearing: tuple[float, float] | None = None  # the multiplier and the offset to its leader
    signs: tuple[Vec, Vec] = UNMIRRORED  # of the bodies' scales, as the frames' turns allow for
    mirrored: bool = False  # whether the frames stand for left-handed ones
    offsets: tuple[Rigid, Rigid] | None = None  # from the node, of frames that come from it
    posed: bool = False  # whether set_state(), or a scale that met its limits, gave it its length
    slack: float = 0.0  # what `start_distance` will have beyond the span, once that is measured
    footing: Transform | None = None  # where its assembly was, if its pulleys still follow that
    damping: Annotated[float, number(0)] = 0.0
    friction: Annotated[float, number(0)] = 0.0
    armature: Annotated[float, number(0)] = 0.0
    stiffness: Annotated[float, number(0)] = 0.0
    rest_position: Annotated[float, number(-MAX_COORDINATE, MAX_COORDINATE)] = 0.0
    velocity_limit: Annotated[float, number(1e-6, MAX_SPEED, infinite=True)] = math.inf


DEFAULTS = JointSettings((None, None), True, False, None, None, False)
DYNAMICS = "damping", "friction", "armature", "stiffness", "rest_position", "velocity_limit"
_dynamics_of = attrgetter(*DYNAMICS)
_NO_DYNAMICS = _dynamics_of(DEFAULTS)


def has_dynamics(settings: JointSettings) -> bool:
    """Whether it has what only an articulation can give it."""
    return bool(_dynamics_of(settings) != _NO_DYNAMICS)
