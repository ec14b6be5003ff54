"""Lays a scene out as glTF nodes, and hangs its bodies, colliders, triggers and joints on them."""

from typing import Any

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.formats import upright
from drawcall_physics.formats.boundary import boundary_of
from drawcall_physics.formats.gltf.entries import PHYSICS
from drawcall_physics.formats.gltf.own_writing import write_own_scene
from drawcall_physics.formats.gltf.writing_bodies import write_body
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.formats.gltf.writing_joints import write_joint
from drawcall_physics.formats.gltf.writing_materials import FilterWriter, MaterialWriter
from drawcall_physics.formats.gltf.writing_meshes import MeshWriter
from drawcall_physics.formats.gltf.writing_shapes import ShapeWriter
from drawcall_physics.formats.losses import STILL, SWITCHED_OFF
from drawcall_physics.formats.node_list.writing import is_plain_container
from drawcall_physics.formats.user_data import has_user_data, write_extras
from drawcall_physics.joints.joint import Joint
from drawcall_physics.joints.pulley import PulleyJoint
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, Rigid, Transform
from drawcall_physics.ragdolls.ragdoll import Ragdoll
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Group, Node, survey
from drawcall_physics.sensors.sensor import SensorPlace
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.owner import OwnerFacts, Part, PartFacts
from drawcall_physics.triggers.fields import ForceField, Water
from drawcall_physics.vehicles.wheel import Wheel


class SceneWriter:
    """Reads `root` and all below it into `draft`."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._facts: dict[Node, Any] = survey(root)
        world = next((node.world for node in self._facts if isinstance(node, WorldObject)), None)
        self.draft = draft = Draft(str(root.name), upright.quarter_turns(world))
        joints, loose, ties, scenery = boundary_of(self._facts)
        for joint in loose:
            self._facts[joint] = joint._drawcall.facts()
        self._holders: dict[Node, tuple[int, bool]] = {}
        self._indices: dict[Node, int] = {}
        self._parts: dict[Node, tuple[PartFacts, ...]] = {}
        # Each static body's collider nodes, with their world transforms.
        self._scenery: dict[Node, list[tuple[int, Transform]]] = {}
        self._find_parts()
        owned = [(owner, one.part) for owner, parts in self._parts.items() for one in parts]
        solid = [part for owner, part in owned if isinstance(owner, RigidBody)]
        self._materials = MaterialWriter(draft, solid)
        self._filters = FilterWriter(draft, [part for _, part in owned])
        self._meshes = MeshWriter(draft, is_plain=not owned)
        self._shapes = ShapeWriter(draft, self._meshes)

        for node in root.traverse():
            checks.vector(self._facts[node].world[0], "its position", node)  # it may have run away
            checks.vector(self._facts[node].local[0], "its position in its parent", node)
            self._write_node(node)
        for owner in self._parts:
            if isinstance(owner, RigidBody):
                self._write_body(owner)
            else:
                self._write_trigger(owner)
        for joint in joints:
            self._write_joint(joint)
        for tie in filter(has_user_data, ties):
            self._write_user_data(tie)
        write_own_scene(draft, self._meshes, root, [*loose, *ties], scenery, self._holders)

    def _find_parts(self) -> None:
        """Of the bodies and triggers that act."""
        for node, facts in self._facts.items():
            if isinstance(node, Collider) and facts.owner not in self._facts:
                self.draft.withhold("a collider with no body or trigger above it is left out", node)
            elif isinstance(facts, OwnerFacts) and facts.parts is not None:
                self._parts[node] = facts.parts
            elif isinstance(facts, OwnerFacts) or not node.enabled:
                self.draft.withhold(SWITCHED_OFF, node)

    def _write_node(self, node: Node) -> None:
        if isinstance(node, Ragdoll):
            self.draft.withhold(
                "a ragdoll is saved as its bodies and joints, without its skin", node
            )
        if isinstance(node, Articulation):
            self.draft.withhold("an articulation is saved as ordinary bodies and joints", node)
        if isinstance(node, Deformable):
            self.draft.withhold(STILL, node)
        if isinstance(node._drawcall, SensorPlace):
            self.draft.withhold("a sensor is saved as a plain node", node)
        if node is self._root:
            parent, local = None, self._facts[node].world
            if is_plain_container(node):
                write_extras(self.draft, node, self.draft.scene)
                return
        else:
            parent, local = self._indices.get(node.parent or node), self._facts[node].local
        name = str(node.name)
        if isinstance(node, Joint):
            name = ""  # it goes to the joint's first frame, as its user_data does
            if not node.children:
                return
        elif self._needs_no_node(node):
            return
        index = self._indices[node] = self.draft.add_node(parent, local, name)
        if not isinstance(node, Joint):
            write_extras(self.draft, node, self.draft.node(index))
            self._holders[node] = index, local[3] is None and not isinstance(node, Wheel)
        if not node.visible:
            self.draft.node(index, "KHR_node_visibility")["visible"] = False
        if isinstance(node, Mesh | Deformable):
            self._meshes.draw(node, index)

    def _needs_no_node(self, node: Node) -> bool:
        """Whether it says nothing that its parent could not.

        Loading makes such nodes, for shapes and joint frames. They must not pile up with each save.
        """
        if node.name or node.children or has_user_data(node) or node.parent not in self._parts:
            return False
        return type(node) is Group or (
            isinstance(node, Collider) and self._facts[node].local == IDENTITY
        )

    def _write_shapes(self, owner: Node, key: str) -> list[tuple[int, Transform]]:
        """Give each shape of the owner a node. Returns those, with their world transforms."""
        holders = []
        for facts in self._parts[owner]:
            node, part = facts.node, facts.part
            fields: Json = self._filters.fields(part)
            if key == "collider":
                fields |= self._materials.fields(node, part.material)
            for place, geometry in self._shapes.pieces(facts):
                index = self._holder(owner, node, part, place, key)
                self.draft.node(index, PHYSICS)[key] = {"geometry": geometry} | fields
                position, turn, _, _ = self._facts[owner].world
                world = tf.compose((position, turn, ONE, None), part.placed)
                holders.append((index, tf.compose(world, place)))
        return holders

    def _holder(self, owner: Node, node: Node, part: Part, place: Transform, key: str) -> int:
        """A node that has no shape yet, at `place` in the part's frame."""
        own = self._indices[owner]
        if node in self._indices:
            index, drawn = self._indices[node], isinstance(node, Mesh)
            # Only with a collider on it is a static body's node a body, in glTF.
            fits_owner = node.parent is owner and self._facts[node].local == IDENTITY
            if (drawn or _is_static(owner)) and fits_owner and not self._has(own, key):
                index = own
            elif drawn:  # so that its name still finds a Mesh
                return self.draft.add_node(index, place)
        else:  # a bare shape, or a character's capsule
            index = own
            place = place if node.parent else tf.compose(part.placed, place)
        # A trigger's own node has to list the others.
        taken = self._has(index, key) or (index == own and key == "trigger")
        return self.draft.add_node(index, place) if taken or place != IDENTITY else index

    def _has(self, index: int, key: str) -> bool:
        return key in self.draft.node(index).get("extensions", {}).get(PHYSICS, {})

    def _write_body(self, body: RigidBody) -> None:
        write_body(self.draft, body, self._facts[body], self._indices[body])
        holders = self._write_shapes(body, "collider")
        if body.type == "static":
            self._scenery[body] = holders

    def _write_trigger(self, trigger: Node) -> None:
        if isinstance(trigger, ForceField | Water):
            self.draft.withhold("a force field or water is saved as a plain trigger", trigger)
        if nodes := [index for index, _ in self._write_shapes(trigger, "trigger")]:
            self.draft.node(self._indices[trigger], PHYSICS)["trigger"] = {"nodes": nodes}
        else:
            self.draft.withhold("a trigger with no collider is saved as a plain node", trigger)

    def _write_joint(self, joint: Joint) -> None:
        bodies = [body if body in self._facts else None for body in (joint.body0, joint.body1)]
        if joint.broken or not all(one._drawcall.acts() for one in (joint, *filter(None, bodies))):
            self.draft.withhold(SWITCHED_OFF, joint)
        elif isinstance(joint, PulleyJoint):
            self.draft.withhold("glTF has no pulleys", joint)
        elif any(bodies):
            frame0, frame1 = self._facts[joint].frames
            first = self._write_frame(joint, bodies[0], frame0, str(joint.name))
            second = self._write_frame(joint, bodies[1], frame1)
            write_joint(self.draft, joint, self._facts[joint], first, second)
            self._holders[joint] = first, False
        if has_user_data(joint):
            self._write_user_data(joint)

    def _write_user_data(self, tie: Node) -> None:
        if tie not in self._holders:
            self._holders[tie] = self.draft.add_node(None, IDENTITY, tie.name), False
        write_extras(self.draft, tie, self.draft.node(self._holders[tie][0]))

    def _write_frame(
        self, joint: Joint, body: RigidBody | None, frame: Rigid, name: str = ""
    ) -> int:
        """A node on `body` at the world pose `frame`, with all scale above it undone."""
        parent: int | None = None
        above = IDENTITY
        if body is not None:
            # A frame on scenery switches collision off for the collider above it, and no other.
            holders = self._scenery.get(body) or [(self._indices[body], self._facts[body].world)]
            parent, above = holders[0]
            if len(holders) > 1 and not joint.collide_connected:
                what = "a joint to a static body stops collisions with its first collider only"
                self.draft.withhold(what, joint)
        return self.draft.add_node(parent, tf.relative(above, (*frame, ONE, None)), name)


def _is_static(owner: Node) -> bool:
    return isinstance(owner, RigidBody) and owner.type == "static"
