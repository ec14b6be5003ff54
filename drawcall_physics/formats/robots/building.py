"""Builds the plan of a tree below an Articulation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from drawcall_physics.articulations import calls
from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.articulations.checks import MAX_LINKS
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.robots.plan import JointPlan, LinkPlan, TreePlan
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.kinds import FixedJoint, PrismaticJoint, RevoluteJoint, SphericalJoint
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST, MIN_INERTIA, MIN_MASS
from drawcall_physics.math.pose import Pose
from drawcall_physics.scene.node import Node

_JOINTS: dict[str, Callable[..., Any]] = {
    "fixed": FixedJoint,
    "revolute": RevoluteJoint,
    "prismatic": PrismaticJoint,
    "spherical": SphericalJoint,
}
_LEAST_ARMATURE = 1e-6  # kg·m² or kg
_ARMATURE_SHARE = 1e-5  # of all that the joint moves; less would be lost in float32
_ROUNDING = 1e-9  # of the largest moment


def build_tree(
    robot: Articulation, tree: TreePlan, axes: Pose, findings: Findings
) -> dict[LinkPlan, RigidBody]:
    """Fill an empty articulation, and check it. `axes` turns the file's axes into its own."""
    if len(tree.links) > MAX_LINKS:
        raise Flaw(f"{tree.place} has {len(tree.links):,} links, and may have {MAX_LINKS:,}")
    poses, bodies = _rest_poses(tree, axes), dict[LinkPlan, RigidBody]()
    hung = {joint.child for joint in tree.joints}
    for link in tree.links:
        with blamed(link.place):
            is_static = tree.fixed_base and link not in hung
            body = RigidBody(type="static" if is_static else "dynamic", world=robot.world)
            robot.add(body)
            bodies[link] = furnished(body, link, poses[link], findings)
    joints = {}
    for plan in tree.joints:
        with blamed(plan.place):
            joints[plan] = _joint(robot, plan, bodies, axes)
    for plan, joint in joints.items():
        if plan.mimic is not None:
            with blamed(plan.place):
                joint.set_mimic(joints[plan.mimic[0]], *plan.mimic[1:])
    with blamed(tree.place):
        starts = [_start(plan) for plan in joints if plan.has_coordinate and plan.mimic is None]
        if any(starts) or any(plan.mimic for plan in joints):
            # Unlike set_state, this opens a file whose mimics start outside their limits.
            calls.pose([robot._drawcall], list(range(len(starts))), np.array([starts], float), None)
        places = {body: link.place for link, body in bodies.items()}
        places |= {joint: plan.place for plan, joint in joints.items()}
        _give_inertia(robot, places, findings)
        robot._drawcall.check_ready()
    return bodies


def furnished(body: RigidBody, link: LinkPlan, pose: Pose, findings: Findings) -> RigidBody:
    """The body, with the link's name, parts and mass. Only a real link may have no mass."""
    body.name, body.position, body.quaternion = link.name, pose.position, pose.quaternion
    body.add(*link.parts)
    keep_xml(body, link.xml)
    body.set_gravity_scale(link.gravity_scale)
    if body._drawcall.tree() is not None:
        mass = checks.number(link.mass, "its mass", None, 0)
        body.set_mass(mass * (mass >= MIN_MASS), link.center, _sound_inertia(link, findings))
    body._drawcall.sound_description()  # raises what preparing it would
    return body


def keep_xml(node: Node, texts: Sequence[str]) -> None:
    """What the file has for other programs goes where a glTF node's extras do."""
    if texts:
        vars(node)["user_data"] = {"xml": list(texts)}


def _sound_inertia(link: LinkPlan, findings: Findings) -> Any:
    tensor = checks.array(link.inertia, "its inertia", (3, 3), None, LARGEST)
    moments, axes = np.linalg.eigh(tensor)
    if moments[0] < -_ROUNDING * np.abs(tensor).max() / 2:
        findings.note("negative moments of inertia are made 0", link.place)
        moments = moments.clip(0)
        tensor = axes * moments @ axes.T
    return tensor if moments[2] >= MIN_INERTIA else 0


def _rest_poses(tree: TreePlan, axes: Pose) -> dict[LinkPlan | None, Pose]:
    """Where the links are when all positions are 0."""
    below: dict[LinkPlan | None, list[JointPlan]] = {}
    for joint in tree.joints:
        below.setdefault(joint.parent, []).append(joint)
    hung = {joint.child for joint in tree.joints}
    poses: dict[LinkPlan | None, Pose] = {None: axes}
    poses |= {link: axes * tree.pose for link in tree.links if link not in hung}
    for parent in (order := list(poses)):
        for joint in below.get(parent, ()):
            poses[joint.child] = poses[parent] * joint.frame0 * joint.frame1.inverse()
            order.append(joint.child)
    return poses


def _joint(
    robot: Articulation, plan: JointPlan, bodies: dict[LinkPlan, RigidBody], axes: Pose
) -> Any:
    options: dict[str, Any] = (
        {"axis": plan.axis, "limits": plan.limits} if plan.has_coordinate else {}
    )
    joint = _JOINTS[plan.kind](
        plan.parent and bodies[plan.parent],
        bodies[plan.child],
        name=plan.name,
        frame0=plan.frame0 if plan.parent else axes * plan.frame0,
        frame1=plan.frame1,
        **options,
    )
    robot.add(joint)
    keep_xml(joint, plan.xml)
    if plan.parent is None:
        joint._drawcall.tie_to_tree()
    if plan.has_coordinate:
        drive = JointDrive(plan.stiffness, plan.damping, plan.max_force)
        joint.set_drive(drive if plan.target is None else drive.set_target(plan.target))
        joint.set_dynamics(**plan.dynamics)
    return joint


def _start(plan: JointPlan) -> float:
    lower, upper = plan.limits or (plan.start, plan.start)
    return min(max(plan.start, lower), upper)


def _give_inertia(robot: Articulation, places: dict[Any, str], findings: Findings) -> None:
    """A freedom that moves no inertia would be refused."""
    for link, hanger, moved in robot._drawcall.idle_links():
        extra = max(_LEAST_ARMATURE, _ARMATURE_SHARE * moved)
        if hanger is not None and isinstance(joint := hanger.node, RevoluteJoint | PrismaticJoint):
            findings.note("joints that move no inertia get a little armature", places[joint])
            joint.set_dynamics(armature=joint.armature + extra)
        else:  # a floating base and a ball joint have no armature
            body = link.node
            findings.note("links that turn freely without inertia get a little", places[body])
            given = np.array(body.inertia)
            tensor = given if given.ndim == 2 else np.diag(given)
            body.set_mass(body.mass or _LEAST_ARMATURE, inertia=tensor + extra * np.identity(3))
