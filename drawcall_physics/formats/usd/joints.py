"""Joins the bodies of a stage that has been built."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.constraints import LINEAR, attach_drives, joint_class
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.usd.building import Built, SceneBuilder
from drawcall_physics.formats.usd.plan import JointPlan
from drawcall_physics.formats.usd.values import rigid
from drawcall_physics.joints.kinds import (
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)
from drawcall_physics.math import transform as tf
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.transform import ONE, Rigid
from drawcall_physics.scene.node import Node

_ALIKE = 1e-3  # m or rad


@dataclass(eq=False)
class Link:
    """A joint that is yet to be made. `frames` are in world space, and None is the world."""

    built: Built
    plan: JointPlan
    make: partial[Any]
    bodies: list[RigidBody | None]
    frames: list[Rigid]

    def suits_a_tree(self) -> bool:
        """Whether an articulation may and can hold it."""
        options, kind, keywords = self.plan.options, self.make.func, self.make.keywords
        is_free_ball = kind is SphericalJoint and not any(
            keywords[name] is not None for name in ("swing_limit", "twist_limits")
        )
        return (
            (is_free_ball or kind in (FixedJoint, RevoluteJoint, PrismaticJoint))
            and options["enabled"]
            and not self.plan.is_excluded
            and options["break_force"] is options["break_torque"] is None
            and not any(body and body.type == "kinematic" for body in self.bodies)
        )

    def reverse(self) -> None:
        """Swap its sides. With the axis reversed too, its coordinate keeps its sign."""
        self.bodies.reverse()
        self.frames.reverse()
        if axis := self.make.keywords.get("axis"):
            way = tuple(-1.0 if axis == name else 0.0 for name in "xyz")
            self.make = partial(self.make, axis=way)


def find_links(scene: SceneBuilder) -> list[Link]:
    links = []
    for built in scene.built.values():
        if (plan := built.item.joint) is None:
            continue
        link = Link(built, plan, partial(_constructor(plan)), [], [])
        for target, (point, turn) in zip(plan.targets, plan.frames, strict=True):
            side = None if target is None else scene.built.get(path := built.resolved(target))
            if target is not None and side is None:
                raise Flaw(f"{built.path} joins {path}, which is missing. Fix or remove the joint")
            frame = side.world if side else scene.axes
            link.bodies.append(side.owner.node if side and side.owner else None)
            link.frames.append((tf.apply(frame, point), tf.multiply(frame[1], turn)))
        if link.bodies[0] is link.bodies[1]:
            scene.findings.note("joints with both sides on one body are left out", built.path)
        else:
            links.append(link)
    return links


def _constructor(plan: JointPlan) -> Callable[..., Any]:
    limits, axis = plan.constraint.limits, plan.axis
    if plan.kind == "PhysicsRevoluteJoint":
        return partial(RevoluteJoint, axis=axis, limits=limits.get((f"rot_{axis}",)))
    if plan.kind == "PhysicsPrismaticJoint":
        return partial(PrismaticJoint, axis=axis, limits=limits.get((f"trans_{axis}",)))
    if plan.kind == "PhysicsDistanceJoint":
        return partial(DistanceJoint, limits=limits[LINEAR])
    return joint_class(plan.constraint)


def make_joint(scene: SceneBuilder, link: Link, parent: Node, is_in_tree: bool) -> None:
    plan, path = link.plan, link.built.path
    if link.bodies[1] is None and link.make.func is GenericJoint:  # its axes are those of frame 0
        link.bodies[1] = anchor = RigidBody(name="world anchor", type="static", world=scene.world)
        scene.root.add(anchor)
    elif link.bodies[1] is None:
        link.reverse()
    frame0, frame1 = map(_local_pose, link.bodies, link.frames)
    joint = link.make(*link.bodies, frame0=frame0, frame1=frame1, **plan.options)
    joint.name = link.built.item.name
    parent.add(joint)
    joint._drawcall.tie_to_tree()
    attach_drives(joint, plan.constraint)
    has_coordinate = isinstance(joint, RevoluteJoint | PrismaticJoint)
    if plan.armature and has_coordinate and is_in_tree:
        joint.set_dynamics(armature=plan.armature)
    elif plan.armature and not isinstance(joint, FixedJoint):
        scene.findings.cannot_map("armature on what is no hinge or slider of an articulation", path)
    if has_coordinate and any(plan.state):
        pairs = zip(joint.get_state(), plan.state, strict=True)
        if not all(math.isclose(*pair, abs_tol=_ALIKE) for pair in pairs):
            scene.findings.cannot_map("a joint state that its bodies are not in", path)


def _local_pose(body: RigidBody | None, frame: Rigid) -> Pose:
    if body is not None:
        frame = tf.relative(rigid(body._drawcall.world_transform()), (*frame, ONE, None))[:2]
    return Pose(*frame)
