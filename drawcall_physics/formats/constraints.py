"""Turns a file's limits and drives into joints, of the most specific class that says the same."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.kinds import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)
from drawcall_physics.joints.limits import AXES, Limits, ends, is_wide, sense
from drawcall_physics.math.limits import MAX_COORDINATE

DOFS: tuple[Any, ...] = tuple(AXES)
LINEAR, ANGULAR = DOFS[:3], DOFS[3:]
LOCK = (0.0, 0.0)


class Constraint(NamedTuple):
    """What one joint can hold: a limit for each set of dofs, and a drive for each dof."""

    limits: dict[tuple[Any, ...], Limits]
    drives: dict[str, JointDrive]


def joint_class(constraint: Constraint) -> Callable[..., Joint]:
    """The constructor, which still needs bodies and frames."""
    limits, drives = constraint
    loose = [dof for dof in DOFS if limits.get((dof,)) != LOCK or dof in drives]
    ranges = {dofs: value for dofs, value in limits.items() if len(dofs) > 1 or dofs[0] in loose}
    if not loose and not ranges:
        return FixedJoint
    if len(loose) == 1 and ranges.keys() <= {tuple(loose)}:
        kind: Any = PrismaticJoint if loose[0] in LINEAR else RevoluteJoint
        return partial(kind, axis=loose[0][-1], limits=ranges.get(tuple(loose)))
    if limits.keys() == {LINEAR} and not drives:
        return partial(DistanceJoint, limits=limits[LINEAR])
    if tuple(loose) == ANGULAR and not drives:
        for twist in (ANGULAR[1], ANGULAR[0], ANGULAR[2]):
            cone = tuple(dof for dof in ANGULAR if dof != twist)
            swing: Any = ranges.get(cone)
            if ranges.keys() <= {cone, (twist,)} and not (isinstance(swing, tuple) and swing[0]):
                swing = swing[1] if isinstance(swing, tuple) else swing
                twist_limits = ranges.get((twist,))
                return partial(
                    SphericalJoint, axis=twist[-1], swing_limit=swing, twist_limits=twist_limits
                )
    dofs: dict[Any, Any] = {dof: ranges.get((dof,), "free") for dof in loose}
    dofs |= {dof: "locked" for dof in DOFS if dof not in loose}
    return partial(GenericJoint, dofs=dofs | {k: v for k, v in ranges.items() if len(k) > 1})


def attach_drives(joint: Any, constraint: Constraint) -> None:
    for dof, drive in constraint.drives.items():
        joint.set_drive(*((dof, drive) if isinstance(joint, GenericJoint) else (drive,)))


def drop_wide_limits(every: list[Constraint], cannot_map: Callable[[str], None]) -> None:
    """Only a hinge counts whole turns."""
    turning = sum(every[0].limits.get((dof,)) != LOCK for dof in ANGULAR)
    for constraint in every:
        if getattr(joint_class(constraint), "func", None) is RevoluteJoint:
            continue
        for dof in ANGULAR:
            if (limits := constraint.limits.get((dof,))) and is_wide(limits):
                del constraint.limits[dof,]
                # The angles of a joint that turns in several ways lie within ±π anyway.
                if turning == 1 or ends(limits)[0] > -math.pi or ends(limits)[1] < math.pi:
                    cannot_map("a limit wider than a turn, on a joint that is no hinge")


def open_ended(lower: float, upper: float) -> tuple[float, float]:
    """Exporters write the largest float for no limit."""
    return (
        -math.inf if lower < -MAX_COORDINATE else lower,
        math.inf if upper > MAX_COORDINATE else upper,
    )


def twist_range(lower: float, upper: float) -> tuple[float, float]:
    """A twist is told within half a turn of zero, which is where an open end lies."""
    lower = min(-math.pi, upper) if lower == -math.inf else lower
    return lower, max(math.pi, lower) if upper == math.inf else upper


def plain_target(
    joint: Joint, axes: int, drive: JointDrive, is_mirrored: bool
) -> tuple[float, float, float]:
    """A drive's position and velocity for a file, and the effort that these cannot stand for."""
    assert drive.target is not None
    position, velocity, effort = (sense(axes, is_mirrored) * part for part in drive.target)
    if isinstance(joint, RevoluteJoint) and joint.limits is None:
        # Poses hold no whole turns, so those made so far come off the target.
        position -= math.tau * round(joint.get_state().position / math.tau)
    if drive.model == "force" and drive.stiffness:
        return position + effort / drive.stiffness, velocity, 0.0
    if drive.model == "force" and drive.damping:
        return position, velocity + effort / drive.damping, 0.0
    return position, velocity, effort
