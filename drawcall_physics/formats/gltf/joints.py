"""Joins the bodies of a scene that has been built."""

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.constraints import attach_drives, joint_class
from drawcall_physics.formats.gltf import mirrors
from drawcall_physics.formats.gltf.entries import PHYSICS
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.formats.gltf.joint_kinds import read_constraints
from drawcall_physics.formats.gltf.nodes import Built, SceneBuilder, give_extras, is_collapsed
from drawcall_physics.math import transform as tf
from drawcall_physics.math.pose import Pose
from drawcall_physics.scene.node import Group, Node
from drawcall_physics.shapes.colliders import BoxCollider, Collider, MeshCollider

_TOUCHING = 1e-3
_JOINT_BYTES, _TERM_BYTES = 24_000, 1000  # which bound the time too; a term is a limit or a drive


class JointBuilder:
    """Makes a joint for each node that has one. That node is frame 0, and its partner frame 1."""

    def __init__(self, scene: SceneBuilder) -> None:
        self._scene = scene
        self._anchor: RigidBody | None = None
        self._fixtures: dict[FileNode, Built | None] = {}

    def build(self) -> None:
        for source, built in self._scene.built.items():
            if "joint" in source.physics:
                with source.entry.blamed():
                    self._join(source, built)

    def _join(self, source: FileNode, built: Built) -> None:
        scene, entry = self._scene, source.physics.child("joint")
        document = scene.document
        partner = entry.follow("connectedNode", scene.file_nodes)
        sides = source.joined or (source, partner)
        if not scene.dropped.isdisjoint(sides):
            document.note("joints to a node that -noimp drops are left out", source.entry)
            return
        for side in sides:
            if side and side not in scene.built:
                raise entry.flaw(f"joins {side.entry.place}, which is not in the scene")
        description = entry.follow("joint", document.table("extensions", PHYSICS, "physicsJoints"))
        signs0, signs1 = scene.signs(source), scene.signs(partner)
        constraints = read_constraints(document, description, tf.is_left_handed(signs0))
        terms = len(description.items("limits")) + len(description.items("drives"))
        document.reserve(_JOINT_BYTES * len(constraints) + _TERM_BYTES * terms, entry.place)
        if any(is_collapsed(node) for node in (source, *sides) if node):
            document.note("joints with a frame of zero scale are left out", source.entry)
            return
        body0, body1 = (self._body(side, source) for side in sides)
        if body0 is body1:
            document.note("joints with both frames on one body are left out", source.entry)
            return
        turn0, turn1 = mirrors.joint_axes(source.world[1], signs0, partner.world[1], signs1)
        for constraint in constraints:
            joint = joint_class(constraint)(
                body0,
                body1,
                name=built.node.name,
                frame0=_frame(body0, source.world[0], turn0),
                frame1=_frame(body1, partner.world[0], turn1),
                collide_connected=entry.flag("enableCollision"),
            )
            joint._drawcall.take_frames_as_rigid()
            scene.created.append((joint, source.entry))
            attach_drives(joint, constraint)
            built.joints.append(joint)
        marker, parent = built.node, built.node.parent
        if parent and type(marker) is Group and not marker.children and len(built.joints) == 1:
            # The node marks nothing but the joint, so `find` should give the joint.
            built.node = built.joints[0]
            give_extras(built.node, source.entry)
            built.node._drawcall.move(marker._drawcall.local)
            parent.remove(marker).add(built.node)
        else:
            marker.add(*built.joints)

    def _body(self, frame: FileNode | None, source: FileNode) -> RigidBody:
        """The body that a frame is on. For the world, that is one which moves with the root."""
        scene = self._scene
        if frame and (body := scene.built[frame].body or self._fixture(frame)):
            return body
        if self._anchor is None:
            self._anchor = scene.new_body(source.entry, name="world anchor", type="static")
            scene.root.add(self._anchor)
        return self._anchor

    def _fixture(self, frame: FileNode) -> RigidBody | None:
        """The static collider beside the frame, if the two are one object, as Godot groups them.

        They are if it is the only solid below their parent, and the frame is in it or on it.
        """
        group = frame.parent
        if group is None:
            return None
        if group not in self._fixtures:
            below = filter(None, map(self._scene.built.get, group.traverse()))
            solids = (built for built in below if isinstance(built.node, RigidBody))
            first = next(solids, None)
            self._fixtures[group] = None if next(solids, None) else first
        fixture = self._fixtures[group]
        if fixture and fixture.body and fixture.body.type == "static" and fixture.collider:
            return fixture.body if _holds(fixture.collider, frame.world[0]) else None
        return None


def _holds(collider: Collider, point: tf.Vec) -> bool:
    """Whether the point of the world lies within the collider's own bounding box."""
    if isinstance(collider, MeshCollider):
        corners = collider.geometry.vertices.astype(np.float64)
    elif isinstance(collider, BoxCollider):
        corners = np.outer((-0.5, 0.5), collider.size)
    else:
        kind, radius, height = (*collider._drawcall.form, 0, 0)[:3]
        rise = height / 2 + (radius if kind in ("sphere", "capsule") else 0)
        corners = np.outer((-1, 1), (radius, rise, radius))
    local = np.array(collider.world_to_local(point))
    return bool(np.abs(local - local.clip(corners.min(0), corners.max(0))).max() <= _TOUCHING)


def _frame(body: Node, point: tf.Vec, turn: tf.Quat) -> Pose:
    world = body._drawcall.invertible_world()
    return Pose(tf.unapply(world, point), tf.multiply(tf.conjugate(world[1]), turn))
