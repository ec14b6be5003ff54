"""Turns a file's limits and drives into joints, of the most specific class that says the same."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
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
from drawcall_physics.joints.limits import AXES, Limits, SoftLimits, ends, is_wide
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE

_DOFS: tuple[Any, ...] = tuple(AXES)
_LINEAR, _ANGULAR = _DOFS[:3], _DOFS[3:]
_LOCK = (0.0, 0.0)
_MAX_TERMS = 64  # limits, and drives, of one joint


class Constraint(NamedTuple):
    """What one joint can hold: a limit for each set of dofs, and a drive for each dof."""

    limits: dict[tuple[Any, ...], Limits]
    drives: dict[str, JointDrive]


def read_constraints(document: Document, description: Entry, backward: bool) -> list[Constraint]:
    """Mostly one. A second takes what overlaps the first, such as a hard stop behind a soft one.

    backward: whether our axes point against the file's, so that offsets change their sign.
    """
    constraints = [Constraint({}, {})]

    def put(field: int, key: Any, value: Any) -> None:
        if all(constraint[field].get(key, value) != value for constraint in constraints):
            constraints.append(Constraint({}, {}))
        next(c for c in constraints if c[field].get(key, value) == value)[field][key] = value

    for key in ("limits", "drives"):
        if len(description.items(key)) > _MAX_TERMS:
            raise description.flaw(f"is past the limit of {_MAX_TERMS} entries", key)
    for entry in description.children("limits"):
        with entry.blamed():
            for dofs, limits in _limits(entry, backward):
                put(0, dofs, limits)
    for entry in description.children("drives"):
        with entry.blamed():
            dofs = _LINEAR if entry.choice("type", ("linear", "angular")) == "linear" else _ANGULAR
            put(
                1,
                dofs[entry.index("axis", 3)],
                _drive(entry, -1 if backward and dofs is _LINEAR else 1),
            )
    _drop_wide_limits(document, description, constraints)
    return constraints


def joint_class(constraint: Constraint) -> Callable[..., Joint]:
    """The constructor, which still needs bodies and frames."""
    limits, drives = constraint
    loose = [dof for dof in _DOFS if limits.get((dof,)) != _LOCK or dof in drives]
    ranges = {dofs: value for dofs, value in limits.items() if len(dofs) > 1 or dofs[0] in loose}
    if not loose and not ranges:
        return FixedJoint
    if len(loose) == 1 and ranges.keys() <= {tuple(loose)}:
        kind: Any = PrismaticJoint if loose[0] in _LINEAR else RevoluteJoint
        return partial(kind, axis=loose[0][-1], limits=ranges.get(tuple(loose)))
    if limits.keys() == {_LINEAR} and not drives:
        return partial(DistanceJoint, limits=limits[_LINEAR])
    if tuple(loose) == _ANGULAR and not drives:
        for twist in (_ANGULAR[1], _ANGULAR[0], _ANGULAR[2]):
            cone = tuple(dof for dof in _ANGULAR if dof != twist)
            swing: Any = ranges.get(cone)
            if ranges.keys() <= {cone, (twist,)} and not (isinstance(swing, tuple) and swing[0]):
                swing = swing[1] if isinstance(swing, tuple) else swing
                twist_limits = ranges.get((twist,))
                return partial(
                    SphericalJoint, axis=twist[-1], swing_limit=swing, twist_limits=twist_limits
                )
    dofs: dict[Any, Any] = {dof: ranges.get((dof,), "free") for dof in loose}
    dofs |= {dof: "locked" for dof in _DOFS if dof not in loose}
    return partial(GenericJoint, dofs=dofs | {k: v for k, v in ranges.items() if len(k) > 1})


def attach_drives(joint: Any, constraint: Constraint) -> None:
    for dof, drive in constraint.drives.items():
        joint.set_drive(*((dof, drive) if isinstance(joint, GenericJoint) else (drive,)))


def _drop_wide_limits(document: Document, description: Entry, every: list[Constraint]) -> None:
    """Only a hinge counts whole turns."""
    turning = sum(every[0].limits.get((dof,)) != _LOCK for dof in _ANGULAR)
    for constraint in every:
        if getattr(joint_class(constraint), "func", None) is RevoluteJoint:
            continue
        for dof in _ANGULAR:
            if (limits := constraint.limits.get((dof,))) and is_wide(limits):
                del constraint.limits[dof,]
                # The angles of a joint that turns in several ways lie within ±π anyway.
                if turning == 1 or ends(limits)[0] > -math.pi or ends(limits)[1] < math.pi:
                    what = "a limit wider than a turn, on a joint that is no hinge"
                    document.cannot_map(what, description)


def _limits(entry: Entry, backward: bool) -> Iterator[tuple[tuple[str, ...], Limits]]:
    linear, angular = entry.indices("linearAxes", 3), entry.indices("angularAxes", 3)
    if bool(linear) == bool(angular):
        raise entry.flaw("must have exactly one of linearAxes and angularAxes")
    dofs = tuple((_LINEAR if linear else _ANGULAR)[axis] for axis in sorted({*linear, *angular}))
    lower, upper = entry.number("min", -math.inf), entry.number("max", math.inf)
    # Exporters write the largest float for no limit.
    lower = -math.inf if lower < -MAX_COORDINATE else lower
    upper = math.inf if upper > MAX_COORDINATE else upper
    if (lower, upper) == (-math.inf, math.inf):
        return
    if len(dofs) > 1:  # a distance or an angle between axes, which has no sign
        lower, upper = max(lower, 0.0), min(upper, math.pi) if angular else upper
    elif angular:
        # A twist is told within half a turn of zero, which is where an open end lies.
        lower = min(-math.pi, upper) if lower == -math.inf else lower
        upper = max(math.pi, lower) if upper == math.inf else upper
    if lower > upper:
        raise entry.flaw(f"allows nothing: its range is from {lower:g} to {upper:g}")
    if backward and linear and len(dofs) == 1:
        lower, upper = 0 - upper, 0 - lower  # not -0.0
    if (stiffness := entry.number("stiffness", math.inf)) <= LARGEST:
        damping = min(entry.number("damping", 0), LARGEST)
        if stiffness or damping:
            yield dofs, SoftLimits(lower, upper, stiffness, damping)
    elif (lower, upper) == _LOCK:
        yield from (((dof,), _LOCK) for dof in dofs)
    else:
        yield dofs, (lower, upper)


def _drive(entry: Entry, sign: int) -> JointDrive:
    stiffness, damping = (min(entry.number(key, 0), LARGEST) for key in ("stiffness", "damping"))
    cap = entry.number("maxForce", math.inf)
    model: Any = entry.choice("mode", ("force", "acceleration"))
    return JointDrive(stiffness, damping, math.inf if cap > LARGEST else cap, model).set_target(
        position=sign * entry.number("positionTarget", 0) if stiffness else 0,
        velocity=sign * entry.number("velocityTarget", 0) if damping else 0,
    )
