"""Turns a file's meshes into geometries, each of which is made once and shared."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.accessors import read_indices, read_vectors
from drawcall_physics.formats.gltf.document import COMPRESSIONS, Document, compressed
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.scene.geometry import MeshGeometry

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


class Primitive(NamedTuple):
    geometry: MeshGeometry
    material: Entry | None
    has_normals: bool
    faceted: bool  # whether its triangles share vertices, yet are to be shaded flat


class Meshes:
    """The primitives of a document's meshes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: dict[tuple[Entry, tuple[float, ...]], list[Primitive]] = {}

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
        weighted = user if "weights" in user else mesh
        weights = weighted.numbers("weights", (0,) * len(weighted.items("weights")))
        if (mesh, weights) not in self._read:
            read = (self._primitive(mesh, entry, weights) for entry in mesh.children("primitives"))
            self._read[mesh, weights] = [primitive for primitive in read if primitive]
        return self._read[mesh, weights]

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
        rows = sum(len(part.geometry.vertices) + len(part.geometry.indices) for part, _ in parts)
        self._document.spend("array rows", rows, user.place)
        shaded = all(part.has_normals for part, _ in parts)
        textured = any(part.geometry.uvs is not None for part, _ in parts)
        vertices, indices, normals, uvs = [], [], [], []
        start = 0
        for (geometry, *_), transform in parts:
            axes, count = tf.linear_part(transform).T, len(geometry.vertices)
            sign = -1 if np.prod(np.sign(transform[2])) < 0 else 1
            vertices.append(geometry.vertices @ axes + transform[0])
            indices.append(geometry.indices[:, ::sign] + start)
            start += count
            if shaded:
                # The cofactors turn normals as the inverse does, and exist for a zero scale too.
                normals.append(geometry.normals @ np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]]) * sign)
            if textured:
                uvs.append(np.zeros((count, 2)) if geometry.uvs is None else geometry.uvs)
        with user.blamed():
            return MeshGeometry(
                np.vstack(vertices),
                np.vstack(indices),
                normals=_usable(np.vstack(normals)) if shaded else None,
                uvs=np.vstack(uvs) if textured else None,
            )

    def _primitive(self, mesh: Entry, entry: Entry, weights: tuple[float, ...]) -> Primitive | None:
        document, attributes = self._document, entry.child("attributes")
        mode = entry.choice("mode", range(7), _TRIANGLES)
        if mode < _TRIANGLES or "POSITION" not in attributes:
            document.note("points and lines are left out; only triangles are read", mesh)
            return None
        stored = "bufferView" in attributes.follow("POSITION", document.table("accessors"))
        for extension in COMPRESSIONS:
            if extension in entry.child("extensions") and not stored:
                raise compressed(entry, extension)
        if "COLOR_0" in attributes:
            document.note("vertex colours are left out", mesh)

        vertices = self._morphed(entry, "POSITION", weights)
        count = len(vertices)
        corners = read_indices(document, entry, count) if "indices" in entry else np.arange(count)
        if len(corners) < 3 or (mode == _TRIANGLES and len(corners) % 3):
            raise entry.flaw(f"has {len(corners)} corners, which make no whole triangles")
        normals = (
            _usable(self._morphed(entry, "NORMAL", weights)) if "NORMAL" in attributes else None
        )
        material = (
            entry.follow("material", document.table("materials")) if "material" in entry else None
        )
        uvs = self._uvs(attributes, material)
        with entry.blamed():
            geometry = MeshGeometry(vertices, _triangles(corners, mode), normals=normals, uvs=uvs)
        shares = "indices" in entry or mode != _TRIANGLES
        faceted = shares and "NORMAL" not in attributes
        return Primitive(geometry, material, normals is not None, faceted)

    def _morphed(self, entry: Entry, key: str, weights: tuple[float, ...]) -> NDArray[np.float64]:
        rows = read_vectors(self._document, entry.child("attributes"), key, 3)
        for weight, target in zip(weights, entry.children("targets"), strict=False):
            if weight and key in target:
                shifts = read_vectors(self._document, target, key, 3)
                if len(shifts) != len(rows):
                    raise target.flaw(f"has {len(shifts)} rows for {len(rows)} vertices", key)
                rows += weight * shifts
        return rows

    def _uvs(self, attributes: Entry, material: Entry | None) -> NDArray[np.float64] | None:
        """The coordinates that the base colour's texture uses, with its transform applied."""
        texture = base_texture(material or Entry({}, ""))
        moved = texture.child("extensions", "KHR_texture_transform")
        key = f"TEXCOORD_{moved.integer('texCoord', texture.integer('texCoord', 0))}"
        if key not in attributes:
            return None
        uvs = read_vectors(self._document, attributes, key, 2)
        if not moved.values:
            return uvs
        angle = moved.number("rotation", 0)
        turn = np.array(((np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle))))
        scaled: NDArray[np.float64] = uvs * moved.numbers("scale", (1, 1))
        placed: NDArray[np.float64] = scaled @ turn + moved.numbers("offset", (0, 0))
        return placed


def base_texture(material: Entry) -> Entry:
    return material.child("pbrMetallicRoughness", "baseColorTexture")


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
