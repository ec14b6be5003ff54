"""Reads a prim's body, mass and joint, in m, kg and rad."""

import math
from typing import Any

from drawcall_physics.formats.constraints import (
    ANGULAR,
    DOFS,
    LINEAR,
    LOCK,
    Constraint,
    drop_wide_limits,
    open_ended,
    twist_range,
)
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.usd.plan import BodyPlan, JointPlan, MassPlan
from drawcall_physics.formats.usd.values import DEGREE, Units, Values
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import ZERO

JOINTS = frozenset(
    f"Physics{kind}Joint"
    for kind in ("", "Fixed", "Revolute", "Prismatic", "Spherical", "Distance")
)
D6_AXES = dict(zip(("transX", "transY", "transZ", "rotX", "rotY", "rotZ"), DOFS, strict=True))
_NO_MASS = MassPlan()
_ENDLESS = -math.inf, math.inf
_OPEN_END = 16 * math.tau  # from a hinge's one limit to where the engine, which needs two, has one


def read_mass(values: Values, units: Units) -> MassPlan:
    if "PhysicsMassAPI" not in values.schemas:
        return _NO_MASS
    moments = values.vector("physics:diagonalInertia", units.inertia) or ZERO
    if min(moments) < 0:
        raise values.flaw("physics:diagonalInertia", "0 or more")
    return MassPlan(
        values.amount("physics:mass") * units.mass,
        values.amount("physics:density") * units.density,
        values.vector("physics:centerOfMass", units.length),
        moments,
        values.turn("physics:principalAxes"),
    )


def read_body(values: Values, units: Units) -> BodyPlan | None:
    """None for one that is not enabled."""
    if not values.flag("physics:rigidBodyEnabled", True):
        return None
    options: dict[str, Any] = {}
    if damping := values.number("physxRigidBody:linearDamping", 0):
        options["linear_damping"] = damping
    if damping := values.number("physxRigidBody:angularDamping", 0):
        options["angular_damping"] = damping
    if values.flag("physxRigidBody:disableGravity", False):
        options["gravity_scale"] = 0
    if values.flag("physxRigidBody:enableCCD", False):
        options["ccd"] = True
    return BodyPlan(
        values.flag("physics:kinematicEnabled", False),
        options,
        read_mass(values, units),
        values.vector("physics:velocity", units.length) or ZERO,
        values.vector("physics:angularVelocity", DEGREE) or ZERO,
        values.flag("physics:startsAsleep", False),
    )


def read_joint(values: Values, kind: str, units: Units, findings: Findings) -> JointPlan:
    targets, frames = [], []
    for side in "01":
        if len(named := values.targets(f"physics:body{side}")) > 1:
            raise Flaw(f"physics:body{side} of {values.path} has {len(named)} targets. Give it one")
        targets.append(named[0] if named else None)
        point = values.vector(f"physics:localPos{side}", units.length) or ZERO
        frames.append((point, values.turn(f"physics:localRot{side}")))
    axis = values.token("physics:axis", ("X", "Y", "Z"), "X").lower()
    options = {
        "enabled": values.flag("physics:jointEnabled", True),
        "collide_connected": values.flag("physics:collisionEnabled", False),
        "break_force": _cap(values, "physics:breakForce", units.mass * units.length),
        "break_torque": _cap(values, "physics:breakTorque", units.inertia),
    }
    slides = kind == "PhysicsPrismaticJoint"
    way, unit = ("linear", units.length) if slides else ("angular", DEGREE)
    state = (values.number(f"state:{way}:physics:{x}", 0) * unit for x in ("position", "velocity"))
    return JointPlan(
        kind,
        axis,
        (targets[0], targets[1]),
        (frames[0], frames[1]),
        _constraint(values, kind, axis, units, findings),
        options,
        values.flag("physics:excludeFromArticulation", False),
        values.amount("physxJoint:armature") * (units.mass if slides else units.inertia),
        (next(state), next(state)),
    )


def _cap(values: Values, name: str, unit: float) -> float | None:
    """Exporters write the largest float for none."""
    cap = values.number(name, math.inf) * unit
    return None if cap > LARGEST else cap


def _constraint(
    values: Values, kind: str, axis: str, units: Units, findings: Findings
) -> Constraint:
    limits: dict[tuple[Any, ...], Any] = {}
    driven = D6_AXES  # by the name of their DriveAPI
    if kind == "PhysicsJoint":
        limits = _d6_limits(values, units)
    elif kind == "PhysicsSphericalJoint":
        limits = {(dof,): LOCK for dof in LINEAR} | _cone(values, axis, findings)
    elif kind == "PhysicsDistanceJoint":
        lower, upper = (values.number(f"physics:{x}Distance", -1) for x in ("min", "max"))
        span = max(lower, 0) * units.length, math.inf if upper < 0 else upper * units.length
        limits, driven = {LINEAR: open_ended(*span)}, {"distance": LINEAR}
    elif kind == "PhysicsFixedJoint":
        limits = {(dof,): LOCK for dof in DOFS}
    else:
        turns = kind == "PhysicsRevoluteJoint"
        dof = f"rot_{axis}" if turns else f"trans_{axis}"
        limits = {(other,): LOCK for other in DOFS if other != dof}
        driven = {"angular" if turns else "linear": dof}
        span = _span(values, "physics:lowerLimit", "physics:upperLimit", dof, units)
        if span != _ENDLESS:
            limits[dof,] = _closed(*span) if turns else span
    drives = {}
    for schema in values.schemas:
        api, _, name = schema.partition(":")
        if api == "PhysicsDriveAPI" and name in driven:
            if limits.get((driven[name],)) != LOCK or driven is not D6_AXES:
                drives[driven[name]] = _drive(values, name, driven[name] in ANGULAR, units)
        elif api == "PhysicsDriveAPI" or (api == "PhysicsLimitAPI" and not _is_d6(kind, name)):
            findings.note(
                "drives and limits on an axis that their joint lacks are left out", values.path
            )
    constraint = Constraint(limits, drives)
    drop_wide_limits([constraint], lambda what: findings.cannot_map(what, values.path))
    return constraint


def _is_d6(kind: str, name: str) -> bool:
    return kind == "PhysicsJoint" and name in (*D6_AXES, "distance")


def _span(values: Values, low: str, high: str, dof: Any, units: Units) -> tuple[float, float]:
    unit = DEGREE if dof in ANGULAR else units.length
    return open_ended(values.number(low, -math.inf) * unit, values.number(high, math.inf) * unit)


def _closed(lower: float, upper: float) -> tuple[float, float]:
    lower = min(upper, 0) - _OPEN_END if lower == -math.inf else lower
    return lower, max(lower, 0) + _OPEN_END if upper == math.inf else upper


def _d6_limits(values: Values, units: Units) -> dict[tuple[Any, ...], Any]:
    limits: dict[tuple[Any, ...], Any] = {}
    for name, dof in (*D6_AXES.items(), ("distance", LINEAR)):
        if f"PhysicsLimitAPI:{name}" not in values.schemas:
            continue
        ends = f"limit:{name}:physics:low", f"limit:{name}:physics:high"
        lower, upper = span = _span(values, *ends, dof, units)
        if lower > upper:
            limits |= {(one,): LOCK for one in (LINEAR if dof is LINEAR else (dof,))}
        elif span != _ENDLESS and dof is LINEAR:
            limits[LINEAR] = max(lower, 0.0), upper
        elif span != _ENDLESS:
            limits[dof,] = twist_range(*span) if dof in ANGULAR else span
    return limits


def _cone(values: Values, axis: str, findings: Findings) -> dict[tuple[Any, ...], Any]:
    """The first angle is towards the next axis, so it is a turn about the one after that."""
    at = "xyz".index(axis)
    dofs = ANGULAR[(at + 2) % 3], ANGULAR[(at + 1) % 3]
    angles = [min(values.number(f"physics:coneAngle{n}Limit", -1) * DEGREE, math.pi) for n in "01"]
    if angles[0] == angles[1] >= 0:
        return {tuple(sorted(dofs)): (0.0, angles[0])}
    if min(angles) >= 0:
        findings.note("cones with unequal angles limit each of the two by itself", values.path)
    return {
        (dof,): (0 - angle, angle) for dof, angle in zip(dofs, angles, strict=True) if angle >= 0
    }


def _drive(values: Values, name: str, turns: bool, units: Units) -> JointDrive:
    prefix = f"drive:{name}:physics:"
    model: Any = values.token(f"{prefix}type", ("force", "acceleration"), "force")
    unit, effort = (DEGREE, units.inertia) if turns else (units.length, units.mass * units.length)
    gain = effort / unit if model == "force" else 1 / DEGREE if turns else 1
    stiffness, damping = (
        min(values.number(prefix + name, 0) * gain, LARGEST) for name in ("stiffness", "damping")
    )
    cap = _cap(values, f"{prefix}maxForce", effort)
    drive = JointDrive(stiffness, damping, math.inf if cap is None else cap, model)
    if stiffness or damping:
        drive.set_target(
            position=values.number(f"{prefix}targetPosition", 0) * unit if stiffness else 0,
            velocity=values.number(f"{prefix}targetVelocity", 0) * unit if damping else 0,
        )
    return drive
