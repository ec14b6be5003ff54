"""Writes a joint's limits and drives, in the frames that the engine uses: its axis is X."""

import math

from drawcall_physics.formats.constraints import plain_target
from drawcall_physics.formats.usd.physics import D6_AXES
from drawcall_physics.formats.usd.sheet import Prim, Sheet
from drawcall_physics.formats.usd.values import DEGREE
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.freedoms import SLIDE, SWING, TURN
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.kinds import (
    DistanceJoint,
    FixedJoint,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)
from drawcall_physics.joints.limits import AXES, ROTATIONS, TRANSLATIONS
from drawcall_physics.joints.member import JointFacts
from drawcall_physics.joints.settings import has_dynamics

_NAMES = {AXES[dof]: name for name, dof in D6_AXES.items()} | {TRANSLATIONS: "distance"}

_Spans = dict[int, tuple[float, float]]


def write_joint(sheet: Sheet, prim: Prim, joint: Joint, facts: JointFacts) -> None:
    """Give the prim its type and all but its bodies and frames."""
    spans = {axes: (lower, upper) for axes, lower, upper, _ in facts.limits}
    if any(spring for *_, spring in facts.limits):
        sheet.withhold("USD has no soft limits, so they are saved as hard ones", joint)
    if facts.is_geared:
        sheet.withhold("USD has no gears, so a joint that mimics another is saved loose", joint)
    settings, names = joint._drawcall.settings, _NAMES
    if has_dynamics(settings._replace(armature=0.0)):
        sheet.withhold("USD has no joint dynamics but armature", joint)
    if settings.armature:
        prim.apply("PhysxJointAPI")
        prim.set("physxJoint:armature", "float", settings.armature)
    if isinstance(joint, RevoluteJoint | PrismaticJoint):
        turns = isinstance(joint, RevoluteJoint)
        axes, kind = (TURN, "Revolute") if turns else (SLIDE, "Prismatic")
        names = {axes: "angular" if turns else "linear"}
        if axes in spans:
            _span(prim, "physics:lowerLimit", "physics:upperLimit", axes, spans[axes])
    elif isinstance(joint, DistanceJoint):
        kind, (lower, upper) = "Distance", spans[TRANSLATIONS]
        prim.set("physics:minDistance", "float", lower or -1.0)
        prim.set("physics:maxDistance", "float", -1.0 if upper == math.inf else upper)
    elif isinstance(joint, SphericalJoint) and TURN not in spans:
        kind = "Spherical"
        for side in "01" if SWING in spans else ():
            prim.set(f"physics:coneAngle{side}Limit", "float", spans[SWING][1] / DEGREE)
    elif isinstance(joint, FixedJoint):
        kind = "Fixed"
    else:
        kind = ""
        _d6_limits(sheet, prim, joint, spans, set(facts.drives))
    prim.spec.typeName = f"Physics{kind}Joint"
    prim.set("physics:collisionEnabled", "bool", joint.collide_connected)
    for name, threshold in ("Force", settings.break_force), ("Torque", settings.break_torque):
        if threshold is not None:
            prim.set(f"physics:break{name}", "float", threshold)
    for axes, drive in facts.drives.items():
        if axes == TRANSLATIONS:
            sheet.withhold("USD has no drives on a distance", joint)
        else:
            _drive(sheet, prim, joint, names[axes], axes, drive, facts.is_mirrored)


def _span(prim: Prim, low: str, high: str, axes: int, span: tuple[float, float]) -> None:
    for name, end in zip((low, high), span, strict=True):
        prim.set(name, "float", end / DEGREE if axes & ROTATIONS else end)


def _d6_limits(sheet: Sheet, prim: Prim, joint: Joint, spans: _Spans, driven: set[int]) -> None:
    for axes in [axes for axes in spans if axes not in _NAMES]:
        sheet.withhold("USD has no limit over several axes, so each gets its own", joint)
        reach = spans.pop(axes)[1]
        for bit in (bit for bit in AXES.values() if bit & axes):
            lower, upper = spans.get(bit, (-reach, reach))
            spans[bit] = max(lower, -reach), min(upper, reach)
    for axes, span in spans.items():
        name, is_locked = _NAMES[axes], span == (0, 0) and axes not in driven
        prim.apply(f"PhysicsLimitAPI:{name}")
        ends = f"limit:{name}:physics:low", f"limit:{name}:physics:high"
        _span(prim, *ends, 0 if is_locked else axes, (1.0, -1.0) if is_locked else span)


def _drive(
    sheet: Sheet, prim: Prim, joint: Joint, name: str, axes: int, drive: JointDrive, mirrored: bool
) -> None:
    """A passive one has no gains."""
    prefix, unit = f"drive:{name}:physics:", DEGREE if axes & ROTATIONS else 1
    prim.apply(f"PhysicsDriveAPI:{name}")
    prim.set(f"{prefix}type", "uniform token", drive.model)
    prim.set(f"{prefix}maxForce", "float", drive.max_force)
    if drive.target is None:
        return
    position, velocity, effort = plain_target(joint, axes, drive, mirrored)
    if effort:
        sheet.withhold("USD has no drive effort", joint)
    prim.set(f"{prefix}stiffness", "float", drive.stiffness * unit)
    prim.set(f"{prefix}damping", "float", drive.damping * unit)
    prim.set(f"{prefix}targetPosition", "float", position / unit)
    prim.set(f"{prefix}targetVelocity", "float", velocity / unit)
