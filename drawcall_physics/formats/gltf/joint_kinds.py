"""Reads the limits and drives of a file's joint."""

import math
from collections.abc import Iterator
from typing import Any

from drawcall_physics.formats.constraints import (
    ANGULAR,
    LINEAR,
    LOCK,
    Constraint,
    drop_wide_limits,
    open_ended,
    twist_range,
)
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.limits import Limits, SoftLimits
from drawcall_physics.math.limits import LARGEST

_MAX_TERMS = 64  # limits, and drives, of one joint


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
            dofs = LINEAR if entry.choice("type", ("linear", "angular")) == "linear" else ANGULAR
            put(
                1,
                dofs[entry.index("axis", 3)],
                _drive(entry, -1 if backward and dofs is LINEAR else 1),
            )
    drop_wide_limits(constraints, lambda what: document.cannot_map(what, description))
    return constraints


def _limits(entry: Entry, backward: bool) -> Iterator[tuple[tuple[str, ...], Limits]]:
    linear, angular = entry.indices("linearAxes", 3), entry.indices("angularAxes", 3)
    if bool(linear) == bool(angular):
        raise entry.flaw("must have exactly one of linearAxes and angularAxes")
    dofs = tuple((LINEAR if linear else ANGULAR)[axis] for axis in sorted({*linear, *angular}))
    lower, upper = open_ended(entry.number("min", -math.inf), entry.number("max", math.inf))
    if (lower, upper) == (-math.inf, math.inf):
        return
    if len(dofs) > 1:  # a distance or an angle between axes, which has no sign
        lower, upper = max(lower, 0.0), min(upper, math.pi) if angular else upper
    elif angular:
        lower, upper = twist_range(lower, upper)
    if lower > upper:
        raise entry.flaw(f"allows nothing: its range is from {lower:g} to {upper:g}")
    if backward and linear and len(dofs) == 1:
        lower, upper = 0 - upper, 0 - lower  # not -0.0
    if (stiffness := entry.number("stiffness", math.inf)) <= LARGEST:
        damping = min(entry.number("damping", 0), LARGEST)
        if stiffness or damping:
            yield dofs, SoftLimits(lower, upper, stiffness, damping)
    elif (lower, upper) == LOCK:
        yield from (((dof,), LOCK) for dof in dofs)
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
