"""Turns a file's meshes into geometries, each of which is made once and shared."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.budget import TRIANGLE_BYTES, geometry_bytes
from drawcall_physics.formats.gltf.accessors import (
    identity,
    read_compact,
    read_indices,
    read_vectors,
    unpacked,
)
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import NEVER_COLLIDES, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.formats.gltf.instances import instances
from drawcall_physics.formats.gltf.skinning import (
    is_mirror,
    posed_normals,
    read_bones,
    weight_sets,
    weighted,
)
from drawcall_physics.formats.precision import check_precision
from drawcall_physics.formats.surfaces import used_rows
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.ragdolls.skin import Doubles
from drawcall_physics.scene.geometry import MeshGeometry, adopted

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_PART_BYTES = 4096  # rounded up, so that it bounds the time too


class Primitive(NamedTuple):
    geometry: MeshGeometry
    material: Entry | None
    has_normals: bool
    faceted: bool  # whether its triangles share vertices, yet are to be shaded flat
    may_collide: bool


class _Mapping(NamedTuple):
    """The coordinates that the base colour's texture uses, and its transform of them."""

    key: str
    scale: tuple[float, float] = (1, 1)
    angle: float = 0
    offset: tuple[float, float] = (0, 0)


class _Posing(NamedTuple):
    """The skin of a node, and the transform of the frame in which its mesh is given."""

    skin: Entry
    frame: Transform


class Meshes:
    """The primitives of a document's meshes."""

    def __init__(self, document: Document, nodes: list[FileNode]) -> None:
        self._document, self._nodes = document, nodes
        self._read: dict[object, list[Primitive]] = {}
        self._geometries: dict[object, tuple[MeshGeometry, bool]] = {}
        self._skins: dict[Entry, Doubles] = {}

    def of(self, user: Entry, posing: _Posing | None = None) -> list[Primitive]:
        """The triangles of the `mesh` that a node or a collider's geometry refers to, if any."""
        if "mesh" not in user:
            return []
        document = self._document
        mesh = user.follow("mesh", document.table("meshes"))
        document.spend("placed primitives", len(mesh.items("primitives")), user.place)
        key = mesh, morph_weights(user) if "weights" in user else None, posing
        if key not in self._read:
            weights = morph_weights(mesh) if key[1] is None else key[1]
            document.reserve(_PART_BYTES * len(mesh.items("primitives")), mesh.place)
            self._read[key] = [
                self._primitive(mesh, entry, weights, posing) for entry in self.surfaces(mesh)
            ]
        return self._read[key]

    def drawn(self, node: FileNode) -> tuple[list[Primitive], list[Transform]]:
        """A node's primitives, and the places in its frame at which all of them are."""
        entry, posing = node.entry, None
        if "mesh" not in entry:
            return [], []
        if "skin" in entry:
            skin = entry.follow("skin", self._document.table("skins"))
            posing = _Posing(skin, IDENTITY if is_adrift(node) else node.world)
        parts = self.of(entry, posing)
        return parts, instances(self._document, entry, len(parts))

    def placed(
        self, nodes: Iterable[tuple[FileNode, Transform]]
    ) -> list[tuple[Primitive, Transform]]:
        """The primitives of the nodes, each below the transform that came with its node."""
        found = []
        for node, above in nodes:
            parts, places = self.drawn(node)
            for place in places:
                whole = above if place is IDENTITY else tf.compose(above, place)
                found += [(part, whole) for part in parts]
        return found

    def merged(self, parts: list[tuple[Primitive, Transform]], user: Entry) -> MeshGeometry:
        """One geometry of all the parts. Mirrored faces still point outward."""
        if not parts:
            raise user.flaw("has no triangles")
        if len(parts) == 1 and parts[0][1] is IDENTITY:
            return parts[0][0].geometry
        points = sum(len(part.geometry.vertices) for part, _ in parts)
        faces = sum(len(part.geometry.indices) for part, _ in parts)
        shaded = all(part.has_normals for part, _ in parts)
        textured = any(part.geometry.uvs is not None for part, _ in parts)
        self._document.spend("array rows", points + faces, user.place)
        size = geometry_bytes(points, faces, shaded, textured) + _PART_BYTES * len(parts)
        self._document.reserve(size, user.place)
        vertices, indices = np.empty((points, 3)), np.empty((faces, 3), np.uint32)
        normals = np.empty((points, 3)) if shaded else None
        uvs = np.zeros((points, 2)) if textured else None
        start = face = 0
        for (geometry, *_), transform in parts:
            axes, rows = tf.linear_part(transform).T, slice(start, start + len(geometry.vertices))
            sign = -1 if tf.is_left_handed(transform[2]) and all(transform[2]) else 1
            np.matmul(geometry.vertices.astype(np.float64), axes, out=vertices[rows])
            vertices[rows] += transform[0]
            indices[face : face + len(geometry.indices)] = geometry.indices[:, ::sign] + start
            start, face = rows.stop, face + len(geometry.indices)
            if normals is not None:
                # The cofactors turn normals as the inverse does, and exist for a zero scale too.
                normals[rows] = geometry.normals @ np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]]) * sign
            if uvs is not None and geometry.uvs is not None:
                uvs[rows] = geometry.uvs
        normals = None if normals is None else _usable(normals)
        with user.blamed():
            geometry = MeshGeometry(vertices, indices, normals=normals, uvs=uvs)
            check_precision(vertices, indices)
        return geometry

    def surfaces(self, mesh: Entry) -> Iterator[Entry]:
        """Those of its primitives that have triangles."""
        for entry in mesh.children("primitives"):
            if _mode(entry) >= _TRIANGLES and "POSITION" in entry.child("attributes"):
                yield unpacked(self._document, entry)
            else:
                self._document.note("points and lines are left out; only triangles are read", mesh)

    def triangles(self, entry: Entry, count: int) -> NDArray[Any]:
        """Those of a primitive that has `count` vertices."""
        document, mode = self._document, _mode(entry)
        corners = read_indices(document, entry, count) if "indices" in entry else np.arange(count)
        if len(corners) < 3 or (mode == _TRIANGLES and len(corners) % 3):
            raise entry.flaw(f"has {len(corners)} corners, which make no whole triangles")
        faces = len(corners) // 3 if mode == _TRIANGLES else len(corners)
        document.reserve(2 * TRIANGLE_BYTES * faces, entry.place)  # they may start as int64
        return _triangles(corners, mode)

    def _primitive(
        self, mesh: Entry, entry: Entry, weights: tuple[float, ...], posing: _Posing | None
    ) -> Primitive:
        document, attributes, mode = self._document, entry.child("attributes"), _mode(entry)
        if "JOINTS_0" not in attributes:
            posing = None
        if "COLOR_0" in attributes:
            document.note("vertex colours are left out", mesh)

        material = (
            entry.follow("material", document.table("materials")) if "material" in entry else None
        )
        mapping = _mapping(material)
        # Meshes often differ in nothing but their materials.
        key = (
            *(identity(document, attributes, name) for name in ("POSITION", "NORMAL", mapping.key)),
            identity(document, entry, "indices"),
            (mode, mapping, (entry, weights) if "targets" in entry and any(weights) else None),
            posing and (entry, posing),
        )
        if key not in self._geometries:
            self._geometries[key] = self._geometry(entry, mapping, weights, posing)
        geometry, has_normals = self._geometries[key]
        shares = "indices" in entry or mode != _TRIANGLES
        faceted = shares and "NORMAL" not in attributes
        return Primitive(
            geometry, material, has_normals, faceted, not entry.is_marked(NEVER_COLLIDES)
        )

    def _geometry(
        self, entry: Entry, mapping: _Mapping, weights: tuple[float, ...], posing: _Posing | None
    ) -> tuple[MeshGeometry, bool]:
        """A primitive's geometry, and whether it has the file's normals."""
        attributes = entry.child("attributes")
        vertices = self.morphed(entry, "POSITION", weights)
        triangles = self.triangles(entry, len(vertices))
        normals = self.morphed(entry, "NORMAL", weights) if "NORMAL" in attributes else None
        uvs = self._uvs(attributes, mapping)
        for key, rows in ("NORMAL", normals), (mapping.key, uvs):
            if rows is not None and len(rows) != len(vertices):
                raise attributes.flaw(f"has {len(rows)} rows for {len(vertices)} vertices", key)
        if posing:
            matrices = self._matrices(posing)
            moved = weighted(
                self._document, attributes, weight_sets(attributes), vertices, matrices
            )
            is_held = moved.owners[:, None] >= 0
            vertices = np.where(is_held, moved.points, vertices)
            if normals is not None:
                normals = np.where(is_held, posed_normals(normals, moved, matrices), normals)
            flips = is_mirror(matrices)[moved.owners[triangles[:, :1]]]
            triangles = np.where(flips, triangles[:, ::-1], triangles)
        # Meshes may share one array of vertices, and a hull must not wrap those of the others.
        # In our own files, the spare ones were part of the geometry that was saved.
        if not (self._document.is_ours or (used := used_rows(triangles, len(vertices))).all()):
            vertices, triangles = vertices[used], (np.cumsum(used) - 1)[triangles]
            normals, uvs = (None if rows is None else rows[used] for rows in (normals, uvs))
        normals = None if normals is None else _usable(normals)
        with entry.blamed():
            geometry = adopted(vertices, triangles, normals, uvs)
        return geometry, normals is not None

    def _matrices(self, posing: _Posing) -> Doubles:
        """Those of the bones, into the node's frame. That undoes its transform, as glTF asks."""
        skin, frame = posing
        if skin not in self._skins:
            self._skins[skin] = read_bones(self._document, skin, self._nodes)[1]
        self._document.spend("array rows", 4 * len(self._skins[skin]), skin.place)
        return self._skins[skin] @ tf.to_matrix(tf.relative(frame, IDENTITY))

    def morphed(self, entry: Entry, key: str, weights: tuple[float, ...]) -> NDArray[Any]:
        """A primitive's positions or normals, with its morph targets at these weights."""
        rows = read_compact(self._document, entry.child("attributes"), key, 3)
        for weight, target in zip(weights, entry.children("targets"), strict=False):
            if weight and key in target:
                shifts = read_vectors(self._document, target, key, 3)
                if len(shifts) != len(rows):
                    raise target.flaw(f"has {len(shifts)} rows for {len(rows)} vertices", key)
                rows = rows + weight * shifts
        return rows

    def _uvs(self, attributes: Entry, mapping: _Mapping) -> NDArray[Any] | None:
        if mapping.key not in attributes:
            return None
        uvs = read_compact(self._document, attributes, mapping.key, 2)
        if mapping == _Mapping(mapping.key):
            return uvs
        cos, sin = np.cos(mapping.angle), np.sin(mapping.angle)
        turn = np.array(((cos, -sin), (sin, cos)))
        placed: NDArray[np.float64] = (uvs * np.array(mapping.scale, float)) @ turn + mapping.offset
        return placed


def is_adrift(node: FileNode) -> bool:
    """Whether its mesh is in the file's axes, being skinned and on a node of zero scale."""
    return "skin" in node.entry and not all(node.world[2])


def base_texture(material: Entry) -> Entry:
    return material.child("pbrMetallicRoughness", "baseColorTexture")


def _mode(primitive: Entry) -> int:
    return primitive.choice("mode", range(7), _TRIANGLES)


def _mapping(material: Entry | None) -> _Mapping:
    texture = base_texture(material or Entry({}, ""))
    moved = texture.child("extensions", "KHR_texture_transform")
    return _Mapping(
        f"TEXCOORD_{moved.integer('texCoord', texture.integer('texCoord', 0))}",
        moved.numbers("scale", (1, 1)),
        moved.number("rotation", 0),
        moved.numbers("offset", (0, 0)),
    )


def morph_weights(entry: Entry) -> tuple[float, ...]:
    return tuple(entry.numbers("weights", (0,) * len(entry.items("weights"))))


def _triangles(corners: NDArray[Any], mode: int) -> NDArray[Any]:
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    triangles = np.column_stack((corners[:-2], corners[1:-1], corners[2:]))
    if mode == _FAN:
        triangles[:, 0] = corners[0]
    else:
        triangles[1::2, 1:] = triangles[1::2, :0:-1].copy()  # every other one runs clockwise
    return triangles


def _usable(normals: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The normals, none longer than 2; or None if any is zero, as exporters write for slivers."""
    sizes: NDArray[Any] = np.abs(normals[:, 0])
    for column in normals.T[1:]:  # far quicker than a maximum along each row
        np.maximum(sizes, np.abs(column), out=sizes)
    if not sizes.all():
        return None
    return normals if sizes.min() > 0.5 and sizes.max() <= 1 else normals / sizes[:, None]
