"""Lays a scene out as prims. Only shapes get scale, which other programs' bodies cannot take."""

import math
from pathlib import Path
from typing import Any

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyFacts
from drawcall_physics.deformables.attachment import Attachment
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.formats import upright
from drawcall_physics.formats.boundary import boundary_of
from drawcall_physics.formats.losses import STILL, SWITCHED_OFF
from drawcall_physics.formats.node_list.writing import is_plain_container
from drawcall_physics.formats.usd import own
from drawcall_physics.formats.usd.sheet import Prim, Sheet, check_depth, label_of
from drawcall_physics.formats.usd.values import rigid
from drawcall_physics.formats.usd.writing_bodies import BodyWriter, pieces_of
from drawcall_physics.formats.usd.writing_joints import write_joint
from drawcall_physics.formats.usd.writing_looks import Drawn, LookWriter
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.pulley import PulleyJoint
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, Transform
from drawcall_physics.render.surfaces import local_surface
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.saves.classes import library_class
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Group, Node, Scene, survey
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.vehicles.wheel import Wheel

_KNOWN = Node, Group, Scene, Mesh, RigidBody, Articulation, Wheel


class SceneWriter:
    """Reads `root` and all below it into `sheet`."""

    def __init__(self, root: Node, file: Path) -> None:
        self._facts: dict[Node, Any] = survey(root)
        world = next((node.world for node in self._facts if isinstance(node, WorldObject)), None)
        world, is_scene = world or get_default_world(), is_plain_container(root)
        self.sheet = Sheet(file, root.name * is_scene, bool(upright.quarter_turns(world)))
        joints, loose, ties, scenery = boundary_of(self._facts)
        self._looks = LookWriter(self.sheet)
        self._bodies = BodyWriter(self.sheet, self._looks)
        self._prims: dict[Node, Prim] = {}
        self._frames = {self.sheet.top: IDENTITY}  # of the prims that hold others
        self._above: dict[Node, Prim] = {}
        self._drawn: dict[Node, Prim] = {}

        self._lay_out([*(root.children if is_scene else [root]), *loose])
        acting = [node for node, facts in self._facts.items() if isinstance(facts, BodyFacts)]
        for node in self._prims:
            self._write_node(node)
        for body in acting:
            self._write_body(body)
        for joint in joints:
            self._write_joint(joint)
        self._bodies.finish({x: self._prims[x] for x in acting if _moves(x)})
        scene = self.sheet.top.extra("PhysicsScene", "PhysicsScene")
        if world is not None:
            _write_gravity(scene, world.gravity.tolist())
        own.write(self.sheet, root, [*loose, *ties], scenery, self._drawn)

    def _lay_out(self, tops: list[Node]) -> None:
        """Give each node a prim, which is an Xform until it turns out to be a shape or a joint."""
        level = [(self.sheet.top, tops, 1)]
        for parent, nodes, depth in level:
            for node, name in zip(nodes, parent.names_for(list(map(label_of, nodes))), strict=True):
                check_depth(depth, node)
                prim = self._prims[node] = parent.child(name, "Xform", node.name)
                self._above[node] = parent
                if node not in self._facts:  # a joint from outside, without what hangs on it
                    self._facts[node] = node._drawcall.facts()
                elif node.children:
                    level.append((prim, list(node.children), depth + 1))

    def _frame(self, node: Node) -> Prim:
        """The node's prim, placed as one that holds others."""
        if (prim := self._prims[node]) not in self._frames:
            self._frames[prim] = rigid(self._facts[node].world)
            prim.place(tf.relative(self._frames[self._above[node]], self._frames[prim]))
        return prim

    def _shape(self, node: Node, wish: str, is_alone: bool) -> tuple[Prim, Transform]:
        """A prim for a shape of the node, and the frame that it lies in."""
        if is_alone and self._prims[node] not in self._frames:
            return self._prims[node], self._frames[self._above[node]]
        return self._frame(node).extra(wish, "Xform"), self._frames[self._prims[node]]

    def _write_node(self, node: Node) -> None:
        facts, sheet, kind = self._facts[node], self.sheet, library_class(type(node))
        checks.vector(facts.world[0], "its position", node)  # it may have run away
        if self._prims[node].spec.nameChildren or not isinstance(node, Mesh | Collider | Joint):
            self._frame(node)
        if not node.visible:
            self._prims[node].set("visibility", "token", "invisible")
        if not node.enabled:
            sheet.withhold(SWITCHED_OFF, node)
        elif isinstance(node, Collider) and facts.owner not in self._facts:
            sheet.withhold("a collider with no body or trigger above it is left out", node)
        elif isinstance(node, Deformable):
            sheet.withhold(STILL, node)
        elif kind not in _KNOWN and not isinstance(node, Collider | Joint | Attachment):
            sheet.withhold(f"USD has no {kind.__name__}", node)
        if isinstance(node, Articulation) and node._drawcall.acts():
            self._prims[node].apply("PhysicsArticulationRootAPI", "PhysxArticulationAPI")
            self._prims[node].set(
                "physxArticulation:enabledSelfCollisions", "bool", node.self_collision
            )
        if isinstance(node, Mesh) and not len(node.geometry.indices):
            sheet.withhold("a geometry with no triangles is not drawn", node)
        elif isinstance(node, Mesh | Deformable):
            prim, frame = self._shape(node, "shape", True)
            geometry = node.geometry if isinstance(node, Mesh) else local_surface(node)
            drawn = Drawn(geometry, node.color, node.texture)
            self._looks.draw(prim, node, drawn, tf.relative(frame, facts.world))
            if isinstance(node, Deformable):
                prim.set("doubleSided", "uniform bool", True)
            self._drawn[node] = prim

    def _write_body(self, body: Any) -> None:
        facts, own_prim = self._facts[body], self._prims[body]
        self._bodies.body(own_prim, body, facts)
        for part in facts.parts:
            pieces = list(pieces_of(part))
            for form, place in pieces:
                if isinstance(part.node, Collider) and part.node in self._prims:
                    prim, frame = self._shape(part.node, "piece", len(pieces) == 1)
                    place = tf.relative(frame, tf.compose(self._frames[own_prim], place))
                else:  # an automatic one, or a character's capsule
                    prim = own_prim.extra("collider", "Xform")
                self._bodies.collider(prim, body, part, form, place)

    def _write_joint(self, joint: Joint) -> None:
        sides = [body if body in self._prims else None for body in (joint.body0, joint.body1)]
        if joint.broken or not all(x._drawcall.acts() for x in (joint, *filter(None, sides))):
            return self.sheet.withhold(SWITCHED_OFF, joint)
        if isinstance(joint, PulleyJoint):
            return self.sheet.withhold("USD has no pulleys", joint)
        if not any(map(_moves, sides)):
            return self.sheet.withhold("USD has no joints between bodies that never move", joint)
        prim, facts = self._shape(joint, "joint", True)[0], self._facts[joint]
        write_joint(self.sheet, prim, joint, facts)
        if joint._drawcall.tree() is None:
            prim.set("physics:excludeFromArticulation", "uniform bool", True)
        for side, body, frame in zip("01", sides, facts.frames, strict=True):
            if body is not None:
                prim.relate(f"physics:body{side}", [self._prims[body]])
                frame = tf.relative(
                    self._frames[self._prims[body]], (frame[0], frame[1], ONE, None)
                )[:2]
            prim.set(f"physics:localPos{side}", "point3f", tuple(frame[0]))
            prim.set(f"physics:localRot{side}", "quatf", frame[1])
        # To USD, the prim of a static body is the world, and its colliders are unrelated.
        if sides[0] and sides[1] and not joint.collide_connected and not all(map(_moves, sides)):
            self._bodies.keep_apart(sides[0], sides[1])
        return None


def _moves(body: Any) -> bool:
    return body is not None and body.type != "static"


def _write_gravity(scene: Prim, gravity: list[float]) -> None:
    if size := math.hypot(*gravity):
        scene.set("physics:gravityDirection", "vector3f", tuple(part / size for part in gravity))
    scene.set("physics:gravityMagnitude", "float", size)
