"""The world as line segments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.joints.member import JointMember
from drawcall_physics.math.transform import Rigid, Vec
from drawcall_physics.runtime.backend import QueryBackend
from drawcall_physics.runtime.registry import Registry


class DebugLines(NamedTuple):
    """`segments`, float32 (N, 2, 3) in world space (m), and their `colors`, (N, 4) sRGBA.

    Colliders are green while awake, blue asleep, grey if static, cyan if kinematic, and white
    before they are prepared. Triggers are yellow, or orange with a body inside. Contact normals
    are red. Each frame of a joint has red, green and blue axes, with magenta between the two
    or along a pulley's rope.
    """

    segments: NDArray[np.float32]
    colors: NDArray[np.float32]


def debug_lines(registry: Registry) -> DebugLines:
    registry.check_usable()
    registry.show_to_queries()
    new_joints = [new for new in registry.stale.values() if isinstance(new, JointMember)]
    frames = [_outline(joint) for joint in new_joints if joint.acts()]
    segments, colors = registry.engine_as(QueryBackend).outline(frames)
    return DebugLines(segments.reshape(-1, 2, 3), colors.reshape(-1, 4))


def _outline(joint: JointMember) -> tuple[list[Rigid], tuple[Vec, Vec] | None]:
    pulley = joint.pulley_record(joint.placed_settings())
    return joint.world_frames(), pulley and pulley[:2]
