"""Reads COLLADA: all that its scene draws, in metres and in the file's own axes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree.ElementTree import Element

import numpy as np

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.collada_document import Document, floats
from drawcall_physics.formats.collada_materials import bound_looks
from drawcall_physics.formats.collada_meshes import Meshes
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.mesh_text import Floats
from drawcall_physics.formats.surfaces import Look, Surface
from drawcall_physics.formats.xml_files import flaw, place

# A 4×4 matrix for column vectors, or why there is none, which matters only to a mesh below it.
Placement: TypeAlias = Floats | ValueError

_NUMBERS = {"matrix": 16, "bind_shape_matrix": 16, "translate": 3, "rotate": 4, "scale": 3}
_TRANSFORMS = frozenset((*_NUMBERS, "lookat", "skew"))
_VERTEX_BYTES, _ATTRIBUTE_BYTES, _TRIANGLE_BYTES = 100, 100, 75  # at the peak of a load


def read(
    data: bytes, findings: Findings, budget: Budget, by_looks: bool
) -> list[tuple[Surface, Look]]:
    """All the scene's faces, where it places them. A flaw is a ValueError, or the budget's."""
    document = Document(data)
    scene, meshes = _Scene(document, findings, budget), Meshes(document, findings, budget)
    looks, copies = bound_looks(document) if by_looks else {}, defaultdict(list)
    for geometry, matrices in scene.placements().items():
        for symbol, part in meshes.surfaces(geometry):
            copies[looks.get((geometry, symbol), Look())].append((part, matrices))
    if not copies:
        raise ValueError("it has no faces")
    return [(_merged(alike, budget), look) for look, alike in copies.items()]


class _Scene:
    """Walks the nodes, of which one may be visited many times."""

    def __init__(self, document: Document, findings: Findings, budget: Budget) -> None:
        self._document, self._findings, self._budget = document, findings, budget
        self._known: dict[Element, tuple[Placement, list[Element]]] = {}

    def placements(self) -> dict[Element, list[Floats]]:
        """The world matrix of each copy of each <geometry>."""
        placed = defaultdict(list)
        unit: Placement = self._unit()
        stack = [(top, unit, 0) for top in self._tops()[::-1]]
        while stack:
            element, matrix, depth = stack.pop()
            if element.tag == "geometry":
                if isinstance(matrix, ValueError):
                    raise matrix
                placed[element].append(matrix)
                continue
            if element not in self._known:
                self._known[element] = _local_matrix(element), list(self._children(element))[::-1]
            if depth >= len(self._known):
                raise flaw(element, "is inside itself")
            local, children = self._known[element]
            self._budget.spend("nodes", len(children), "its scene")
            if not isinstance(matrix, ValueError):
                matrix = local if isinstance(local, ValueError) else matrix @ local
            stack += ((child, matrix, depth + 1) for child in children)
        return placed

    def _unit(self) -> Floats:
        """`up_axis` is ignored, as in RViz, for which robots' meshes are made."""
        unit = self._document.root.find("asset/unit[@meter]")
        if unit is None:
            return np.eye(4)
        metres = floats(unit, "meter")
        if len(metres) != 1 or not 0 < metres[0] < np.inf:
            raise flaw(unit, "needs a positive number as its meter")
        return np.diag((*metres.repeat(3), 1))

    def _tops(self) -> list[Element]:
        """The scene; or each geometry, if the file is only a library of them."""
        root = self._document.root
        if (chosen := root.find("scene/instance_visual_scene")) is not None:
            return [self._document.follow(chosen, "url", "visual_scene")]
        scenes = root.findall("library_visual_scenes/visual_scene")
        return scenes[:1] or root.findall("library_geometries/geometry")

    def _children(self, element: Element) -> Iterator[Element]:
        if element.tag in ("skin", "morph"):
            loss = "skins and morphs are left out, so their meshes are in the bind pose"
            self._findings.note(loss, place(element))
            yield self._document.follow(element, "source", "geometry", "controller")
        for child in element:
            if child.tag in ("node", "skin", "morph"):
                yield child
            elif child.tag in ("instance_node", "instance_geometry", "instance_controller"):
                yield self._document.follow(child, "url", child.tag.removeprefix("instance_"))


def _local_matrix(node: Element) -> Placement:
    matrix = np.eye(4)
    try:
        for child in node:
            if child.tag in _TRANSFORMS:
                matrix = matrix @ _matrix(child)
    except ValueError as error:
        return error
    return matrix


def _matrix(transform: Element) -> Floats:
    if (size := _NUMBERS.get(transform.tag)) is None:
        raise flaw(transform, "cannot place a mesh, so it must be baked into a matrix")
    numbers, matrix = floats(transform), np.eye(4)
    if len(numbers) != size or not np.isfinite(numbers).all():
        raise flaw(transform, f"needs {size} finite numbers")
    if size == 16:
        matrix[:3] = numbers.reshape(4, 4)[:3]
        if np.abs(numbers[12:15]).max() > 1e-6:
            raise flaw(transform, "needs its translation in the last column, not the last row")
    elif transform.tag == "translate":
        matrix[:3, 3] = numbers
    elif transform.tag == "scale":
        matrix[:3, :3] *= numbers
    elif length := np.linalg.norm(numbers[:3]):  # exporters write no turn as 0 0 0 0
        cross, angle = np.cross(np.eye(3), numbers[:3] / length), np.radians(numbers[3])
        matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return matrix


def _merged(copies: list[tuple[Surface, list[Floats]]], budget: Budget) -> Surface:
    """Each part at each of its matrices. Mirrored faces still point outward."""
    points = sum(len(part.vertices) * len(matrices) for part, matrices in copies)
    faces = sum(len(part.triangles) * len(matrices) for part, matrices in copies)
    is_shaded = all(part.normals is not None for part, _ in copies)
    is_textured = any(part.uvs is not None for part, _ in copies)
    budget.spend("placed primitives", sum(len(matrices) for _, matrices in copies), "its scene")
    budget.spend("array rows", points + faces, "its scene")
    vertex_bytes = _VERTEX_BYTES + _ATTRIBUTE_BYTES * (is_shaded + is_textured)
    budget.reserve(vertex_bytes * points + _TRIANGLE_BYTES * faces, "its scene")

    vertices, triangles = np.empty((points, 3)), np.empty((faces, 3), np.uint32)
    normals = np.empty((points, 3)) if is_shaded else None
    uvs = np.zeros((points, 2)) if is_textured else None
    point = face = 0
    for part, matrices in copies:
        stack, size = np.array(matrices), len(part.vertices)
        axes, rows = stack[:, :3, :3].transpose(0, 2, 1), slice(point, point + size * len(stack))
        vertices[rows] = (part.vertices @ axes + stack[:, None, :3, 3]).reshape(-1, 3)
        is_mirrored = np.linalg.det(axes) < 0
        block = triangles[face : face + len(part.triangles) * len(stack)].reshape(len(stack), -1, 3)
        block[:] = part.triangles
        block[is_mirrored] = part.triangles[:, ::-1]
        block += np.arange(rows.start, rows.stop, size, dtype=np.uint32)[:, None, None]
        if normals is not None and part.normals is not None:
            # The cofactors turn normals as the inverse does, and exist for a zero scale too.
            turns = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
            turns[is_mirrored] *= -1
            turns /= 4 * np.abs(turns).max(axis=(1, 2), keepdims=True)
            normals[rows] = (part.normals @ turns).reshape(-1, 3)
        if uvs is not None and part.uvs is not None:
            uvs[rows] = np.tile(part.uvs, (len(stack), 1))
        point, face = rows.stop, face + block.size // 3
    if normals is not None and not (np.isfinite(normals).all() and normals.any(axis=1).all()):
        normals = None  # a scale of zero has flattened them
    return Surface(vertices, triangles, normals, uvs)
