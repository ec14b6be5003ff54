"""Restates OMI's physics, which Godot writes, in the terms of KHR_physics_rigid_bodies.

Each new entry keeps the place of the one that it stands for, so that flaws name the right one.
"""

from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.formats.gltf import mirrors
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import DRIVEN_BY_POSES, PHYSICS, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.formats.gltf.omi_tables import BODY, JOINT, OLD_SHAPE, SHAPE, Tables, is_set
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import show
from drawcall_physics.math.transform import ZERO

Json = dict[str, Any]

_TYPES = {
    **dict.fromkeys(("dynamic", "rigid", "vehicle"), "dynamic"),
    **dict.fromkeys(("kinematic", "character"), "kinematic"),
    **{name: name for name in ("static", "trigger")},
}
_READ = BODY, JOINT, OLD_SHAPE, SHAPE, "OMI_physics_gravity"
_MOVING = "OMI_physics", "OMI_vehicle"  # the extensions that change how things move start so
_VELOCITIES = {"linearVelocity": mirrors.vector, "angularVelocity": mirrors.spin}


class _Above(NamedTuple):
    """What a node takes from those above it."""

    is_carried: bool = False  # whether it is below a moving body
    members: list[int] | None = None  # of the trigger that takes the trigger shapes below it
    is_in_area: bool = False  # below a body of the type "trigger", all shapes are triggers
    rules: tuple[tuple[str, int], ...] = ()  # the material and the filter of a group of shapes


def translate(document: Document, every: list[FileNode], scene: list[FileNode]) -> None:
    """Fill in the `physics` of a scene's nodes, each before its children, unless they have some."""
    if any(name.startswith("OMI_") for node in scene for name in _extensions(node).values):
        translator = _Translator(document, every)
        for node in scene:
            translator.translate(node)


class _Translator:
    def __init__(self, document: Document, every: list[FileNode]) -> None:
        self._document, self._every, self._tables = document, every, Tables(document)
        self._indices = {node: index for index, node in enumerate(every)}
        self._above: dict[FileNode | None, _Above] = {None: _Above()}

    def translate(self, node: FileNode) -> None:
        extensions, above = _extensions(node), self._above[node.parent]
        for name in extensions.values:
            if name.startswith(_MOVING) and name not in _READ:
                self._document.cannot_map(f"the extension {show(name)}", node.entry)
        if PHYSICS not in extensions:
            physics: Json = {}
            above = self._body(node, physics, above)
            above = self._shapes(node, physics, above)
            if JOINT in extensions:
                physics["joint"] = self._joint(node, extensions.child(JOINT))
            node.physics = Entry(physics, extensions.child(BODY).place)
        self._above[node] = _Above(is_carried=True) if "motion" in node.physics else above

    def _body(self, node: FileNode, physics: Json, above: _Above) -> _Above:
        body = _extensions(node).child(BODY)
        if "motion" not in body and "type" not in body:
            return above
        motion = body.child("motion") if "motion" in body else body
        kind = _TYPES.get(name := motion.text("type", "dynamic"))
        if kind is None:
            self._document.cannot_map(f"a body of the type {show(name)}", node.entry)
        elif kind == "trigger":
            physics["trigger"] = {"nodes": (members := list[int]())}
            return _Above(above.is_carried, members, is_in_area=True)
        elif kind != "static":
            physics["motion"] = _motion(node, motion) | {"isKinematic": kind == "kinematic"}
        else:
            if any(any(motion.numbers(key, ZERO)) for key in _VELOCITIES):
                self._document.cannot_map("a velocity on a static body", node.entry)
            if above.is_carried:  # it rides along, which only a kinematic body can
                physics["motion"] = {"isKinematic": True, "extras": {DRIVEN_BY_POSES: True}}
            node.is_static = not above.is_carried
        return _Above(above.is_carried)

    def _shapes(self, node: FileNode, physics: Json, above: _Above) -> _Above:
        """Add the node's collider and trigger, and give what those below it take from it."""
        extensions, below = _extensions(node), above
        body, shapes = extensions.child(BODY), {}
        for role in (role for role in ("collider", "trigger") if role in body):
            user = body.child(role)
            rules = dict(above.rules) | self._tables.rules(user)
            if is_set(user, "shape"):
                shape = self._tables.shape(user, "shape", SHAPE)
                shapes["trigger" if shape.is_trigger else role] = shape.fields | rules
            else:
                below = below._replace(rules=tuple(rules.items()))
        for name, key in (OLD_SHAPE, "collider"), (SHAPE, "shape"):
            if is_set(user := extensions.child(name), key):
                shape = self._tables.shape(user, key, name)
                shapes["trigger" if shape.is_trigger or above.is_in_area else "collider"] = (
                    shape.fields
                )
        listed = body.child("trigger").indices("nodes", len(self._every))
        if "trigger" in body and (listed or "trigger" not in shapes):
            physics["trigger"] = {"nodes": listed}
            below = below._replace(members=None if listed else listed)
        if "trigger" in shapes and "trigger" not in physics and above.members is not None:
            above.members.append(self._indices[node])
        for role, fields in shapes.items():
            physics[role] = physics.get(role, {}) | fields
        return below

    def _joint(self, node: FileNode, entry: Entry) -> Json:
        if "joint" in entry or "connectedNode" in entry:
            partner = self._node(entry, "connectedNode")
            if partner is None:
                node.joined = node, None
            description = self._tables.joint(entry)
        else:
            partner, description = node, self._tables.constraints(entry)
            node.joined = self._node(entry, "nodeA"), self._node(entry, "nodeB")
        return {
            "connectedNode": self._indices[partner or node],
            "joint": description,
            "enableCollision": entry.flag("enableCollision"),
        }

    def _node(self, entry: Entry, key: str) -> FileNode | None:
        return entry.follow(key, self._every) if is_set(entry, key) else None


def _extensions(node: FileNode) -> Entry:
    return node.entry.child("extensions")


def _motion(node: FileNode, entry: Entry) -> Json:
    motion: Json = {
        "mass": entry.number("mass", 1),
        "centerOfMass": list(entry.numbers("centerOfMass", ZERO)),
        "gravityFactor": entry.number("gravityFactor", 1),
    }
    _, turn, scale, _ = node.world
    for key, mirror in _VELOCITIES.items():  # from the scene's axes to the node's
        motion[key] = list(mirror(tf.rotate(tf.conjugate(turn), entry.numbers(key, ZERO)), scale))
    moments, axes = entry.numbers("inertiaDiagonal", ZERO), entry.values.get("inertiaOrientation")
    if "inertiaTensor" in entry and not any(moments):
        tensor = np.reshape(entry.numbers("inertiaTensor", (0,) * 9), (3, 3))
        moments, axes = tuple(np.diagonal(tensor).tolist()), None
        if (tensor != np.diag(moments)).any():
            values, vectors = np.linalg.eigh(tensor)
            vectors[:, 0] *= np.sign(np.linalg.det(vectors))
            moments, axes = tuple(values.tolist()), list(tf.quaternion_of(vectors))
    if all(moments):
        motion |= {"inertiaDiagonal": list(moments), "inertiaOrientation": axes}
    elif any(moments):
        node.moments = moments
    return motion
