"""Builds the scene graph of a file: its groups, meshes, bodies, colliders and triggers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.settings import BodyType
from drawcall_physics.formats.gltf import endings, mirrors
from drawcall_physics.formats.gltf.appearance import Appearances
from drawcall_physics.formats.gltf.contact_rules import assign_groups, assign_materials
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import DRIVEN_BY_POSES, IMMOVABLE, Entry
from drawcall_physics.formats.gltf.hierarchy import (
    FileNode,
    default_scene,
    is_visible,
    read_nodes,
    scene_nodes,
    thicken,
)
from drawcall_physics.formats.gltf.meshes import Meshes, is_adrift
from drawcall_physics.formats.gltf.omi import translate
from drawcall_physics.formats.gltf.omi_gravity import check_fields, new_trigger
from drawcall_physics.formats.gltf.shapes import Shapes, Use
from drawcall_physics.formats.systems import CollisionSystems
from drawcall_physics.joints.joint import Joint
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform, Vec
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.node import Group, Node
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.triggers.trigger import Trigger

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_BALL_INERTIA = 0.1  # per kg, of a solid ball 1 m across
_COLLIDER_BYTES = 2048


@dataclass
class Built:
    """What one node of the file has become."""

    node: Node  # has its name and transform, and is one of the following if it can be
    body: RigidBody | None  # its own, or else the one that it moves with or is fixed to
    collider: Collider | None
    trigger: Trigger | None
    gathers: bool = False  # whether its body is a static one that takes the colliders below it
    joints: list[Joint] = field(default_factory=list)


class SceneBuilder:
    """Makes the nodes below `root`, and lists in `created` all that it puts into the world."""

    def __init__(
        self,
        document: Document,
        root: Group,
        world: PhysicsWorld | None,
        colliders: endings.LevelColliders,
        systems: CollisionSystems,
    ) -> None:
        self.document, self.root, self.world, self._systems = document, root, world, systems
        self.created: list[tuple[WorldObject, Entry]] = []
        self.file_nodes = read_nodes(document)
        self._sources = in_scene = scene_nodes(document, self.file_nodes)
        translate(document, self.file_nodes, in_scene)
        self._roles: dict[FileNode, endings.Role] = {}
        if colliders:
            self._sources = endings.imported(in_scene)
            self._roles = endings.roles(
                document, self._sources, self.file_nodes, colliders == "all"
            )
        thicken(self._sources, lambda node: node in self._roles or _has_physics(node))
        self.dropped = set(in_scene).difference(self._sources)
        # In a file with physics, what has no collider is meant to have none.
        self.is_plain = not (self._roles or any(map(_has_physics, self._sources)))
        self.built: dict[FileNode, Built] = {}
        self._meshes = Meshes(document, self.file_nodes)
        self._appearances = Appearances(document)
        self._shapes = Shapes(document, self.file_nodes, self._meshes)
        self._solids: list[tuple[Entry, Collider]] = []
        self._sensors: list[tuple[Entry, Collider]] = []
        self._compounds: dict[FileNode, tuple[Trigger, RigidBody | None]] = {}  # by their members

    def build(self) -> None:
        if scene := default_scene(self.document):
            give_extras(self.root, scene)
        for source in self._sources:
            with source.entry.blamed():
                self.built[source] = self._build(source)
        for member in self._compounds:
            if member not in self.dropped:
                raise member.entry.flaw(
                    "is listed in a compound trigger, but is no trigger below it"
                )
        assign_materials(self.document, self._solids)
        assign_groups(self.document, self._solids + self._sensors, self._systems)
        check_fields(self.document, {source: built.trigger for source, built in self.built.items()})
        for source, built in self.built.items():
            if "motion" in source.physics and isinstance(built.node, RigidBody):
                with source.entry.blamed():
                    self._complete_mass(source, built.node)
                built.node._drawcall.tie_to_tree()

    def new_body(self, entry: Entry, **options: Any) -> RigidBody:
        body = RigidBody(world=self.world, **options)
        self.created.append((body, entry))
        return body

    def signs(self, source: FileNode) -> Vec:
        """A scale whose signs the node's velocities, inertia and joint frame go through."""
        return source.world[2] if self.document.has_signed_axes else ONE

    def _build(self, source: FileNode) -> Built:
        physics, name = source.physics, source.entry.text("name", "")
        if is_collapsed(source):
            if "motion" in physics:
                self.document.note("bodies of zero scale are left out", source.entry)
            self._compounds.pop(source, None)
            physics = Entry({}, physics.place)
        above = None if source.parent is None else self.built[source.parent]
        body, own_body, collider = above.body if above else None, None, None
        copies: list[Collider] = []  # of its collider, for its further instances
        role = self._roles.get(source)
        surface = self._shapes.surface(source) if role else None
        gathers = source.is_static and not is_collapsed(source)
        is_taken = above is not None and above.gathers and not surface
        if "motion" in physics or (role and surface and role.is_dynamic):
            body = own_body = self._moving_body(source, name)
        elif gathers or (
            ("collider" in physics or surface)
            and not is_taken
            and (body is None or body.type == "static")
        ):
            body = own_body = self.new_body(source.entry, name=name, type="static")
        if body is not None and "collider" in physics:
            collider = self._shapes.collider(source, physics.child("collider"), _use(body))
        elif body is not None and role and surface:
            collider, *copies = self._surface_colliders(source, *surface, _use(body), role.is_hull)
        if collider:
            self._solids.append((physics.child("collider"), collider))
        trigger, sensor, compound = None, None, None
        if "trigger" in physics:
            trigger, sensor, compound = self._trigger(source, body)
        meshes = self._drawn(source) if role is None or role.is_drawn else []

        parent = self._parent(source, own_body, solid=bool(collider or trigger))
        # A compound's member stays where it is, unless something has come between the two.
        stray = compound is not None and (collider or own_body or _owner(parent) is not compound)
        loose_sensor = None if trigger or stray else sensor
        parts = [part for part in (own_body, collider, trigger, loose_sensor) if part]
        candidates: list[Node] = [*parts[:1]] or [*meshes[: len(meshes) == 1]]
        node = (
            next((part for part in candidates if part._drawcall.local is IDENTITY), None) or Group()
        )
        node.name = name
        give_extras(node, source.entry)
        node.visible = is_visible(source)
        in_place = parent is (above.node if above else self.root)
        _put(node, parent, source.local if in_place else _seen_from(parent, source.world))
        node.add(*(part for part in (*parts, *copies, *meshes) if part is not node))
        if sensor and trigger:
            trigger.add(sensor)
        elif sensor and compound and stray:
            _put(
                sensor,
                compound,
                tf.compose(_seen_from(compound, source.world), sensor._drawcall.local),
            )
        return Built(node, body, collider or sensor, trigger, gathers if own_body else is_taken)

    def _drawn(self, source: FileNode) -> list[Node]:
        """The meshes that go below the node."""
        parts, places = self._meshes.drawn(source)
        meshes: list[Node] = []
        for place, part in product(places, parts):
            meshes.append(self._appearances.mesh(part, source.entry, self.is_plain))
            if place is not IDENTITY:
                meshes[-1]._drawcall.move(place)
        if is_adrift(source):
            self.root.add(*meshes)
            return []
        return meshes

    def _surface_colliders(
        self, source: FileNode, geometry: Geometry, places: list[Transform], use: Use, hull: bool
    ) -> Iterator[Collider]:
        for place in places:
            self.document.reserve(_COLLIDER_BYTES, source.entry.place)
            collider = self._shapes.from_triangles(source, geometry, use, hull, place)
            collider._drawcall.move(place)
            yield collider

    def _parent(self, source: FileNode, body: RigidBody | None, solid: bool) -> Node:
        """The node's parent in the file, or the nearest one above that may hold it."""
        parent = self.root if source.parent is None else self.built[source.parent].node
        if (body or solid) and isinstance(owner := _owner(parent), Trigger):
            parent = owner.parent or self.root
        if body and body.type != "static":
            _, _, scale, shear = parent._drawcall.world_transform()
            if shear or not tf.is_even(scale):
                self.document.note("moving bodies below uneven scale go to the root", source.entry)
                return self.root
        return parent

    def _moving_body(self, source: FileNode, name: str) -> RigidBody:
        motion = source.physics.child("motion")
        (_, turn, scale, shear), signs = source.world, self.signs(source)
        options: dict[str, Any] = {}
        if "mass" in motion:
            options["mass"] = _inert(motion.number("mass"))
        if "centerOfMass" in motion:
            center = motion.numbers("centerOfMass", ZERO)
            center = tf.apply((ZERO, UNTURNED, scale, shear), center)
            options["center_of_mass"] = mirrors.vector(center, scale)
        if "inertiaDiagonal" in motion:
            options["inertia"] = [_inert(m) for m in motion.numbers("inertiaDiagonal", ZERO)]
            if "inertiaOrientation" in motion:
                axes = motion.numbers("inertiaOrientation", UNTURNED)
                options["principal_axes"] = tf.mirrored(tf.mirrored(axes, signs), scale)
        body = self.new_body(
            source.entry,
            name=name,
            type=_type_of(motion),
            gravity_scale=motion.number("gravityFactor", 1),
            **options,
        )
        linear = mirrors.vector(motion.numbers("linearVelocity", ZERO), signs)
        angular = mirrors.spin(motion.numbers("angularVelocity", ZERO), signs)
        if any((*linear, *angular)):
            body.set_velocity(tf.rotate(turn, linear), tf.rotate(turn, angular))
        return body

    def _complete_mass(self, source: FileNode, body: RigidBody) -> None:
        """Make up the mass and inertia that a body without colliders has nowhere to get from."""
        mass, inertia = body._drawcall.settings.mass, body.inertia
        if body.type == "dynamic" and None in (mass, inertia) and not body.get_colliders():
            self.document.note(
                "bodies without colliders get what they lack from a 1 kg ball, 1 m across",
                source.entry,
            )
            mass = mass or 1
            body.set_mass(mass, inertia=inertia or mass * _BALL_INERTIA)
        if source.moments and body.type == "dynamic":
            found = body.get_mass_properties()
            axes = tf.linear_part((ZERO, tuple(found.principal_axes.tolist()), ONE, None))
            computed = axes**2 @ found.inertia.tolist()  # about the body's own axes
            body.set_mass(inertia=np.where(source.moments, source.moments, computed))

    def _trigger(
        self, source: FileNode, body: RigidBody | None
    ) -> tuple[Trigger | None, Collider | None, Trigger | None]:
        """The node's own trigger, its shape, and the compound trigger that it is part of."""
        entry = source.physics.child("trigger")
        mover = None if body is None or body.type == "static" else body
        compound, compound_mover = self._compounds.pop(source, (None, mover))
        if compound_mover is not mover:
            self.document.note(
                "parts of a compound trigger that ride on another body stay separate", source.entry
            )
            compound = None
        trigger, sensor, whole = None, None, compound
        if whole is None:
            trigger = whole = new_trigger(self.document, source.entry, self.world)
            self.created.append((trigger, source.entry))
        for index in entry.indices("nodes", len(self.file_nodes)):
            self._compounds[self.file_nodes[index]] = whole, mover
        if "geometry" in entry or "nodes" not in entry:
            sensor = self._shapes.collider(source, entry, "trigger")
        if sensor:
            self._sensors.append((entry, sensor))
        return trigger, sensor, compound


def give_extras(node: Node, entry: Entry) -> None:
    """Make the entry's `extras`, if it has any, the node's `user_data`."""
    if "extras" in entry:
        vars(node)["user_data"] = entry.values["extras"]


def is_collapsed(source: FileNode) -> bool:
    """Whether the node has zero scale along all axes, which switches its physics off."""
    return not any(source.world[2])


def _has_physics(source: FileNode) -> bool:
    return source.is_static or bool(source.physics.values)


def _inert(amount: float) -> float:
    """A file's mass or moment, which has two spellings of infinity."""
    return math.inf if amount == 0 or amount >= IMMOVABLE else amount


def _use(body: RigidBody) -> Use:
    return "kinematic" if body.type == "kinematic_velocity" else body.type


def _owner(parent: Node) -> Any:
    """The body or trigger that a child of `parent` would belong to."""
    place = parent._drawcall
    return parent if place.IS_OWNER else place.owner and place.owner.node


def _seen_from(parent: Node, world: Transform) -> Transform:
    return tf.relative(parent._drawcall.invertible_world(), world)


def _put(node: Node, parent: Node, local: Transform) -> None:
    node._drawcall.move(local)  # it may be sheared, which position, quaternion and scale cannot say
    parent.add(node)


def _type_of(motion: Entry) -> BodyType:
    if not motion.flag("isKinematic"):
        return "dynamic"
    return "kinematic" if motion.is_marked(DRIVEN_BY_POSES) else "kinematic_velocity"
