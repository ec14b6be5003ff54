"""Turns a file's meshes into geometries, each of which is made once and shared."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.accessors import identity, read_indices, read_vectors
from drawcall_physics.formats.gltf.document import COMPRESSIONS, Document, compressed
from drawcall_physics.formats.gltf.entries import NEVER_COLLIDES, Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.scene.geometry import MeshGeometry

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
# Bytes at the peak of making a geometry. That of a part is rounded up so as to bound the time too.
_PART_BYTES, _TRIANGLE_BYTES = 4096, 24
_VERTEX_BYTES, _NORMAL_BYTES, _UV_BYTES = 48, 80, 32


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


class Meshes:
    """The primitives of a document's meshes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: dict[tuple[Entry, tuple[float, ...] | None], list[Primitive]] = {}
        self._geometries: dict[object, tuple[MeshGeometry, bool]] = {}

    def of(self, user: Entry) -> list[Primitive]:
        """The triangles of the `mesh` that a node or a collider's geometry refers to, if any."""
        if "mesh" not in user:
            return []
        document = self._document
        mesh = user.follow("mesh", document.table("meshes"))
        document.spend("placed primitives", len(mesh.items("primitives")), user.place)
        if "skin" in user:
            document.note(
                "skins are left out, so their meshes keep the shape they have unposed", user
            )
        if "EXT_mesh_gpu_instancing" in user.child("extensions"):
            document.note("GPU instances are left out, so their mesh appears once", user)
        key = mesh, morph_weights(user) if "weights" in user else None
        if key not in self._read:
            weights = morph_weights(mesh) if key[1] is None else key[1]
            document.reserve(_PART_BYTES * len(mesh.items("primitives")), mesh.place)
            read = (self._primitive(mesh, entry, weights) for entry in mesh.children("primitives"))
            self._read[key] = [primitive for primitive in read if primitive]
        return self._read[key]

    def placed(
        self, nodes: Iterable[tuple[FileNode, Transform]]
    ) -> list[tuple[Primitive, Transform]]:
        """The primitives of the nodes, each with the transform that came with its node."""
        return [(part, transform) for node, transform in nodes for part in self.of(node.entry)]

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
            vertices[rows] = geometry.vertices @ axes + transform[0]
            indices[face : face + len(geometry.indices)] = geometry.indices[:, ::sign] + start
            start, face = rows.stop, face + len(geometry.indices)
            if normals is not None:
                # The cofactors turn normals as the inverse does, and exist for a zero scale too.
                normals[rows] = geometry.normals @ np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]]) * sign
            if uvs is not None and geometry.uvs is not None:
                uvs[rows] = geometry.uvs
        normals = None if normals is None else _usable(normals)
        with user.blamed():
            return MeshGeometry(vertices, indices, normals=normals, uvs=uvs)

    def triangle_mode(self, mesh: Entry, entry: Entry) -> int | None:
        """How a primitive of the mesh lists its triangles, or None if it has none."""
        document, attributes = self._document, entry.child("attributes")
        mode = entry.choice("mode", range(7), _TRIANGLES)
        if mode < _TRIANGLES or "POSITION" not in attributes:
            document.note("points and lines are left out; only triangles are read", mesh)
            return None
        stored = "bufferView" in attributes.follow("POSITION", document.table("accessors"))
        for extension in COMPRESSIONS:
            if extension in entry.child("extensions") and not stored:
                raise compressed(entry, extension)
        return mode

    def triangles(self, entry: Entry, mode: int, count: int) -> NDArray[Any]:
        """Those of a primitive that has `count` vertices."""
        document = self._document
        corners = read_indices(document, entry, count) if "indices" in entry else np.arange(count)
        if len(corners) < 3 or (mode == _TRIANGLES and len(corners) % 3):
            raise entry.flaw(f"has {len(corners)} corners, which make no whole triangles")
        faces = len(corners) // 3 if mode == _TRIANGLES else len(corners)
        document.reserve(2 * _TRIANGLE_BYTES * faces, entry.place)  # they may start as int64
        return _triangles(corners, mode)

    def _primitive(self, mesh: Entry, entry: Entry, weights: tuple[float, ...]) -> Primitive | None:
        document, attributes = self._document, entry.child("attributes")
        if (mode := self.triangle_mode(mesh, entry)) is None:
            return None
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
        )
        if key not in self._geometries:
            self._geometries[key] = self._geometry(entry, mode, mapping, weights)
        geometry, has_normals = self._geometries[key]
        shares = "indices" in entry or mode != _TRIANGLES
        faceted = shares and "NORMAL" not in attributes
        return Primitive(
            geometry, material, has_normals, faceted, not entry.is_marked(NEVER_COLLIDES)
        )

    def _geometry(
        self, entry: Entry, mode: int, mapping: _Mapping, weights: tuple[float, ...]
    ) -> tuple[MeshGeometry, bool]:
        """A primitive's geometry, and whether it has the file's normals."""
        attributes = entry.child("attributes")
        vertices = self.morphed(entry, "POSITION", weights)
        triangles = self.triangles(entry, mode, len(vertices))
        normals = (
            _usable(self.morphed(entry, "NORMAL", weights)) if "NORMAL" in attributes else None
        )
        uvs = self._uvs(attributes, mapping)
        with entry.blamed():
            geometry = MeshGeometry(vertices, triangles, normals=normals, uvs=uvs)
        return geometry, normals is not None

    def morphed(self, entry: Entry, key: str, weights: tuple[float, ...]) -> NDArray[np.float64]:
        """A primitive's positions or normals, with its morph targets at these weights."""
        rows = read_vectors(self._document, entry.child("attributes"), key, 3)
        for weight, target in zip(weights, entry.children("targets"), strict=False):
            if weight and key in target:
                shifts = read_vectors(self._document, target, key, 3)
                if len(shifts) != len(rows):
                    raise target.flaw(f"has {len(shifts)} rows for {len(rows)} vertices", key)
                rows += weight * shifts
        return rows

    def _uvs(self, attributes: Entry, mapping: _Mapping) -> NDArray[np.float64] | None:
        if mapping.key not in attributes:
            return None
        uvs = read_vectors(self._document, attributes, mapping.key, 2)
        if mapping == _Mapping(mapping.key):
            return uvs
        cos, sin = np.cos(mapping.angle), np.sin(mapping.angle)
        turn = np.array(((cos, -sin), (sin, cos)))
        placed: NDArray[np.float64] = (uvs * mapping.scale) @ turn + mapping.offset
        return placed


def base_texture(material: Entry) -> Entry:
    return material.child("pbrMetallicRoughness", "baseColorTexture")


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


def geometry_bytes(vertices: int, triangles: int, normals: bool, uvs: bool) -> int:
    """The memory that making a geometry takes."""
    per_vertex = _VERTEX_BYTES + _NORMAL_BYTES * normals + _UV_BYTES * uvs
    return per_vertex * vertices + _TRIANGLE_BYTES * triangles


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
    sizes: NDArray[np.float64] = np.abs(normals).max(axis=1, keepdims=True)
    return normals / sizes if sizes.all() else None
