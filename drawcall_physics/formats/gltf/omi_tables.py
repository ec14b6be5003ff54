"""Moves OMI's shapes, materials, filters and joints into the tables of Khronos's draft."""

from collections.abc import Callable
from typing import Any, NamedTuple

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, SHAPES, Entry
from drawcall_physics.math.transform import ONE

BODY, JOINT = "OMI_physics_body", "OMI_physics_joint"
SHAPE, OLD_SHAPE = "OMI_physics_shape", "OMI_collider"

_RULES = {"physicsMaterial": "physicsMaterials", "collisionFilter": "collisionFilters"}
_AXES = "linearAxes", "angularAxes"
_AXIS_BYTES = 500  # which bound the time that many uses of one long list take
_IS_HULL = {"convex": True, "hull": True, "trimesh": False}


class Shape(NamedTuple):
    fields: dict[str, Any]  # of a collider or a trigger
    is_trigger: bool


class Tables:
    """Each method takes an entry that refers to one of OMI's tables, and refers to one of ours."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._indices: dict[object, int] = {}

    def shape(self, user: Entry, key: str, extension: str) -> Shape:
        table = "colliders" if extension == OLD_SHAPE else "shapes"
        entry = user.follow(key, self._document.table("extensions", extension, table))
        kind = entry.text("type")
        sizes = entry.child(kind) if kind in entry else entry
        geometry: dict[str, Any]
        if kind in _IS_HULL:
            mesh = sizes.index("mesh", len(self._document.table("meshes")))
            geometry = {"mesh": mesh, "convexHull": _IS_HULL[kind]}
        else:
            geometry = {"shape": self._add(SHAPES, "shapes", entry, lambda: _solid(entry, sizes))}
        return Shape({"geometry": geometry}, entry.flag("isTrigger"))

    def rules(self, user: Entry) -> dict[str, int]:
        """Its material and its filter, if it has them."""
        found = {}
        for key, table in _RULES.items():
            if is_set(user, key):
                entry = user.follow(key, self._document.table("extensions", BODY, table))
                found[key] = self._add(PHYSICS, table, entry, entry.values.copy)
        return found

    def joint(self, user: Entry) -> int:
        entry = user.follow("joint", self._document.table("extensions", JOINT, "physicsJoints"))
        return self._add(PHYSICS, "physicsJoints", entry, lambda: _joint(entry))

    def constraints(self, user: Entry) -> int:
        """The joint that the older `constraints` make. On each axis, the last of them counts."""
        table = self._document.table("extensions", JOINT, "constraints")
        limits: dict[object, Any] = {}
        for entry in (table[index] for index in user.indices("constraints", len(table))):
            self._document.reserve(
                _AXIS_BYTES * sum(len(entry.items(key)) for key in _AXES), user.place
            )
            ends = {"min": entry.number("lowerLimit", 0), "max": entry.number("upperLimit", 0)}
            fields = ends | _spring(entry, damping=1)
            for key in _AXES:
                limits |= {(key, i): {key: [i], **fields} for i in set(entry.indices(key, 3))}
        return self._add(PHYSICS, "physicsJoints", user, lambda: {"limits": [*limits.values()]})

    def _add(self, extension: str, name: str, entry: Entry, make: Callable[[], Any]) -> int:
        if entry not in self._indices:
            table = self._document.table("extensions", extension, name)
            table.append(Entry(make(), entry.place))
            self._indices[entry] = len(table) - 1
        return self._indices[entry]


def is_set(entry: Entry, key: str) -> bool:
    """Whether it has an index there, for which -1 means none."""
    return key in entry and entry.values[key] != -1


def _solid(shape: Entry, sizes: Entry) -> dict[str, Any]:
    kind, fields = shape.text("type"), sizes.values
    if kind == "box" and "extents" in sizes and "size" not in sizes:
        fields = {"size": [2 * half for half in sizes.numbers("extents", ONE)]}
    elif kind in ("capsule", "cylinder"):
        radius = sizes.number("radius", 0.5, low=0)
        fields = {key: sizes.number(key, radius) for key in ("radiusBottom", "radiusTop")}
        is_older = sizes is shape or "radius" in sizes
        if kind == "capsule" and is_older and not any(key in sizes for key in fields):
            fields["height"] = sizes.number("height", 2, low=0) - 2 * radius  # from tip to tip
            if fields["height"] < 1e-6 * radius:
                kind, fields = "sphere", {"radius": radius}
        else:
            fields["height"] = sizes.number("height", 1 if kind == "capsule" else 2)
    return {kind: fields, "type": kind}


def _joint(entry: Entry) -> dict[str, Any]:
    limits = []
    for limit in entry.children("limits"):
        ends = {key: limit.number(key) for key in ("min", "max") if key in limit}
        fields = ends | _spring(limit, damping=0)
        limits += [{key: limit.items(key), **fields} for key in _AXES if limit.items(key)]
    return {"limits": limits, "drives": entry.items("drives")}


def _spring(limit: Entry, damping: float) -> dict[str, float]:
    """Godot's add-on writes a stiffness of 0.3 to 1 for a hard limit, which is no N/m."""
    if (stiffness := limit.number("stiffness", 0)) <= 1:
        return {}
    return {"stiffness": stiffness, "damping": limit.number("damping", damping)}
