"""Which joints and attachments belong to the part of a scene that is saved."""

from collections.abc import Collection
from typing import NamedTuple

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.attachment import Attachment
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.joint import Joint
from drawcall_physics.scene.node import Node


class Boundary(NamedTuple):
    """What a file needs beside the nodes that are saved."""

    joints: list[Joint]  # all, whether they are among those nodes or not
    loose_joints: list[Joint]  # those that are not
    loose_attachments: list[Attachment]
    scenery: list[RigidBody]  # the static bodies outside, to which any of them is tied


def boundary_of(inside: Collection[Node]) -> Boundary:
    """Raises ValidationError if something that moves is left outside."""
    joints, outside = _joints(inside)
    attachments, anchors = _attachments(inside)
    loose = [joint for joint in joints if joint not in inside]
    return Boundary(joints, loose, attachments, list(dict.fromkeys((*outside, *anchors))))


def _joints(inside: Collection[Node]) -> tuple[list[Joint], list[RigidBody]]:
    """The joints that are among these nodes or hold one, and the scenery outside that they need."""
    joints = {node: None for node in inside if isinstance(node, Joint)}
    for body in (node for node in inside if isinstance(node, RigidBody)):
        for member in body._drawcall.joints or ():
            if body.type == "dynamic" or all(end.node in inside for end in member.bodies()):
                joints[member.node] = None
    outside: dict[RigidBody, None] = {}
    for joint in joints:
        leader = joint._drawcall.leader
        if leader is not None and leader.node not in joints:
            raise _cut(joint, f"mimics {leader.node.path}")
        for end in (end.node for end in joint._drawcall.bodies() if end.node not in inside):
            if end.type != "static":
                raise _cut(joint, f"is tied to the moving body {end.path}")
            outside[end] = None
    return list(joints), list(outside)


def _attachments(inside: Collection[Node]) -> tuple[list[Attachment], list[RigidBody]]:
    """The attachments elsewhere that hold one of these nodes, and the scenery that any needs."""
    ties = {node: None for node in inside if isinstance(node, Attachment)}
    for node in inside:
        if isinstance(node, Deformable) or (isinstance(node, RigidBody) and node.type == "dynamic"):
            ties.update((member.node, None) for member in node._drawcall.attachments or ())
    outside: dict[RigidBody, None] = {}
    for tie in ties:
        if tie.deformable not in inside:
            raise _cut(tie, f"is tied to {tie.deformable.path}")
        if (body := tie.body) is not None and body not in inside:
            if body.type != "static":
                raise _cut(tie, f"is tied to the moving body {body.path}")
            outside[body] = None
    return [tie for tie in ties if tie not in inside], list(outside)


def _cut(joint: Joint | Attachment, problem: str) -> ValidationError:
    return ValidationError(
        f"it {problem}, which is not being saved. Save a node that holds both, "
        f"or dispose the {'joint' if isinstance(joint, Joint) else 'attachment'}.",
        joint,
    )
