"""Writes a joint's limits and drives, in the frames that the engine uses: its axis is X."""

import math

from drawcall_physics.formats.constraints import plain_target
from drawcall_physics.formats.gltf.entries import PHYSICS
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.joints.backend import LimitRecord
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.kinds import DistanceJoint
from drawcall_physics.joints.limits import ROTATIONS
from drawcall_physics.joints.member import JointFacts
from drawcall_physics.joints.settings import has_dynamics


def write_joint(draft: Draft, joint: Joint, facts: JointFacts, first: int, second: int) -> None:
    """Join the nodes at `first` and `second`, which are at the joint's two frames."""
    if facts.is_measured:
        draft.withhold("glTF has no break thresholds or measured joints", joint)
    if facts.is_geared:
        draft.withhold("glTF has no gears, so a joint that mimics another is saved loose", joint)
    if has_dynamics(joint._drawcall.settings):
        draft.withhold("glTF has nothing of what set_dynamics(...) gives a joint", joint)
    limits, drives = facts.limits, []
    for axes, drive in facts.drives.items():
        if drive.target is None:
            draft.withhold("a drive with no target is left out", joint)
        elif not isinstance(joint, DistanceJoint):
            drives.append(_drive(draft, joint, axes, drive, facts.is_mirrored))
        elif _is_plain_spring(drive) and limits == [(axes, 0, math.inf, None)]:
            draft.withhold(
                "a spring on a distance becomes a soft limit, which is less exact", joint
            )
            length = drive.target.position
            limits = [(axes, length, length, (drive.stiffness, drive.damping))]
        else:
            draft.withhold("glTF has no drives on a distance, other than a plain spring", joint)
    lists = {"limits": [_limit(limit) for limit in limits], "drives": drives}
    definition = {name: entries for name, entries in lists.items() if entries}
    draft.node(first, PHYSICS)["joint"] = {
        "connectedNode": second,
        "joint": draft.share("physicsJoints", definition, PHYSICS),
        "enableCollision": joint.collide_connected,
    }


def _axes(bits: int) -> tuple[str, list[int]]:
    kind = "angular" if bits & ROTATIONS else "linear"
    return kind, [bit % 3 for bit in range(6) if bits >> bit & 1]


def _limit(limit: LimitRecord) -> Json:
    bits, lower, upper, spring = limit
    kind, axes = _axes(bits)
    entry: Json = {f"{kind}Axes": axes}
    entry |= {name: end for name, end in (("min", lower), ("max", upper)) if math.isfinite(end)}
    return entry if spring is None else entry | {"stiffness": spring[0], "damping": spring[1]}


def _is_plain_spring(drive: JointDrive) -> bool:
    assert drive.target is not None
    length, velocity, effort = drive.target
    uncapped = drive.model == "force" and drive.max_force == math.inf
    acts = drive.stiffness > 0 or drive.damping > 0
    return uncapped and acts and length >= 0 and not velocity and not effort


def _drive(draft: Draft, joint: Joint, bits: int, drive: JointDrive, is_mirrored: bool) -> Json:
    position, velocity, effort = plain_target(joint, bits, drive, is_mirrored)
    if effort:
        draft.withhold("glTF has no drive effort", joint)
    kind, (axis,) = _axes(bits)
    entry: Json = {"type": kind, "mode": drive.model, "axis": axis}
    if drive.stiffness:
        entry |= {"positionTarget": position, "stiffness": drive.stiffness}
    if drive.damping:
        entry |= {"velocityTarget": velocity, "damping": drive.damping}
    return entry if drive.max_force == math.inf else entry | {"maxForce": drive.max_force}
