"""Reading a joint's coordinates, prepared or not, and the whole turns of a hinge."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.joints.backend import JointState, SideRecord
from drawcall_physics.joints.frames import ORIGIN
from drawcall_physics.joints.limits import ends
from drawcall_physics.math.transform import ZERO

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember

_OVERSHOOT = 0.1  # rad that a hinge may be pressed past a limit


def read_state(joint: JointMember) -> JointState:
    joint.check_usable()
    engine, settings = joint.engine, joint.settings
    if joint.prepared and not any(body.id in joint.registry.stale for body in joint.bodies()):
        state = engine.joint_state(joint.id)
    else:
        settings, sides = joint.captured(settings), (_side(joint.body0), _side(joint.body1))
        state = engine.preview_joint_state(joint.id, joint.engine_record(settings), sides)
    coordinates, (offset, turn), (linear, angular) = state
    if not joint.prepared and joint.start_angle is not None:
        coordinates[3] = wound(joint, coordinates[3])
    if not settings.mirrored:
        return state
    coordinates[:3], offset, linear = (
        (-x, -y, -z) for x, y, z in (coordinates[:3], offset, linear)
    )
    return coordinates, (offset, turn), (linear, angular)


def angle_of(joint: JointMember) -> float:
    """A hinge's angle, with its whole turns, from its bodies' poses alone."""
    if joint.prepared:
        return joint.engine.joint_state(joint.id)[0][3]
    sides = _still_side(joint.body0), _still_side(joint.body1)
    record = joint.engine_record(joint.captured(joint.settings))
    angle = joint.engine.preview_joint_state(joint.id, record, sides)[0][3]
    return angle if joint.start_angle is None else wound(joint, angle)


def wound(joint: JointMember, angle: float) -> float:
    """A hinge's angle with the whole turns of `start_angle`, if its limits allow for those."""
    wound = angle + math.tau * round(((joint.start_angle or 0) - angle) / math.tau)
    return wound if allows(joint, wound) else angle


def allows(joint: JointMember, angle: float) -> bool:
    """Whether a hinge can be at this angle."""
    lower, upper = ends(joint.settings.limits)
    return lower - _OVERSHOOT <= angle <= upper + _OVERSHOOT


def if_unclear(joint: JointMember, angle: float | None) -> float | None:
    """A hinge's angle, if its pose could stand for another, as near π or at a limit."""
    if angle is None or abs(angle) > 3:
        return angle
    has_twin = allows(joint, angle - math.tau) or allows(joint, angle + math.tau)
    return angle if has_twin and joint.settings.limits is not None else None


def _still_side(body: BodyMember | None) -> SideRecord:
    return ORIGIN if body is None else body.world_transform()[:2], (ZERO, ZERO), ZERO


def _side(body: BodyMember | None) -> SideRecord:
    if body is None:
        return _still_side(None)
    twist = body.velocity()
    # Only a spinning body needs its centre of mass, which a half-built one lacks.
    return body.world_transform()[:2], twist, body.local_center() if any(twist[1]) else ZERO
