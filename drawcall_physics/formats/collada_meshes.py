"""The faces of a COLLADA file's meshes. A flaw is a ValueError."""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats import polygons
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.collada_document import Document, count, floats, indices
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.mesh_text import Floats, Integers
from drawcall_physics.formats.surfaces import Attribute, Surface, surface
from drawcall_physics.formats.xml_files import flaw, place

_FACES = frozenset(("triangles", "polylist", "polygons", "tristrips", "trifans"))


class Meshes:
    """Reads each array once, however many meshes use it."""

    def __init__(self, document: Document, findings: Findings, budget: Budget) -> None:
        self._document, self._findings, self._budget = document, findings, budget
        self._arrays: dict[Element, Floats] = {}
        self._tables: dict[tuple[Element, int], Floats] = {}
        self._inputs: dict[Element, dict[str | None, Element]] = {}

    def surfaces(self, geometry: Element) -> list[tuple[str | None, Surface]]:
        """One for each list of faces in a <geometry>, after the symbol of its material."""
        for path in "spline", "mesh/lines", "mesh/linestrips":
            for lines in geometry.findall(path):
                self._findings.note("lines are left out; only faces are read", place(lines))
        if (mesh := geometry.find("mesh")) is None:
            if geometry.find("spline") is None:
                self._findings.cannot_map("a shape other than a <mesh>", place(geometry))
            return []
        found = ((child, self._surface(mesh, child)) for child in mesh if child.tag in _FACES)
        return [(child.get("material"), faces) for child, faces in found if faces is not None]

    def _surface(self, mesh: Element, faces: Element) -> Surface | None:
        if faces.find("ph") is not None:
            self._findings.cannot_map("a polygon with holes in place of triangles", place(faces))
        sizes, corners = _corners(faces)
        if not len(sizes):
            return None
        own = self._inputs_of(faces)
        if (vertex := own.get("VERTEX")) is None:
            raise flaw(faces, "has no VERTEX input")
        shared = self._inputs_of(self._document.follow(vertex, "source", "vertices", mesh=mesh))

        def attribute(semantic: str, width: int) -> Attribute:
            if (user := own.get(semantic, shared.get(semantic))) is None:
                raise flaw(faces, f"has no {semantic} input")
            source = self._document.follow(user, "source", "source", mesh=mesh)
            if (source, width) not in self._tables:
                self._tables[source, width] = np.empty((0, width))  # a bad one is tried once
                self._tables[source, width] = self._table(mesh, source, width)
            rows = corners[:, count(own.get(semantic, vertex), "offset", 0)]
            return Attribute(self._tables[source, width], np.ascontiguousarray(rows))

        positions, normals, uvs = attribute("POSITION", 3), None, None
        if not 0 <= positions.rows.min() <= positions.rows.max() < len(positions.table):
            raise flaw(faces, f"uses a vertex beyond the {len(positions.table)} that it has")
        # They move nothing, so they never stop a load.
        with suppress(ValueError):
            normals = attribute("NORMAL", 3)
        with suppress(ValueError):
            uvs = attribute("TEXCOORD", 2)
        return surface(sizes, positions, normals, uvs)

    def _inputs_of(self, holder: Element) -> dict[str | None, Element]:
        """The first of each meaning."""
        if holder not in self._inputs:
            self._inputs[holder] = {i.get("semantic"): i for i in holder.findall("input")[::-1]}
        return self._inputs[holder]

    def _table(self, mesh: Element, source: Element, width: int) -> Floats:
        if (accessor := source.find("technique_common/accessor")) is None:
            raise flaw(source, "has no <accessor>")
        if (array := source.find("float_array")) is None:
            array = self._document.follow(accessor, "source", "float_array", mesh=mesh)
        if array not in self._arrays:
            self._arrays[array] = np.empty(0)  # a bad one is tried once
            self._arrays[array] = floats(array)
        numbers = self._arrays[array]
        stride, offset = count(accessor, "stride", width), count(accessor, "offset", 0)
        named = [
            column for column, param in enumerate(accessor.findall("param")) if param.get("name")
        ]
        columns = named[:width] if len(named) >= width else list(range(width))
        if columns[-1] >= stride:
            raise flaw(accessor, f"needs {width} numbers in each row")
        rows = max(len(numbers) - offset - columns[-1] + stride - 1, 0) // stride
        promised = count(array, "count", len(numbers))
        if promised != len(numbers) != offset + stride * count(accessor, "count", 0):
            raise flaw(array, f"promises {promised} numbers, but has {len(numbers)}")
        if width == stride and len(numbers) == width * rows and not offset:
            return numbers.reshape(-1, width)
        self._budget.reserve(8 * width * rows, "an accessor")
        return np.column_stack([numbers[offset + column :: stride][:rows] for column in columns])


def _corners(faces: Element) -> tuple[Integers, NDArray[Any]]:
    """The size of each polygon, and a row of indices for each of their corners."""
    stride = 1 + max((count(user, "offset", 0) for user in faces.findall("input")), default=0)
    lists = [indices(element) for element in faces.findall("p")]
    sizes, rests = np.divmod(np.array([len(numbers) for numbers in lists], np.int64), stride)
    if rests.any():
        raise flaw(faces, f"needs {stride} indices for each corner")
    corners = lists[0] if len(lists) == 1 else np.concatenate([np.empty(0, np.int64), *lists])
    corners = corners.reshape(-1, stride)

    if faces.tag in ("tristrips", "trifans"):
        split = polygons.of_strips if faces.tag == "tristrips" else polygons.of_fans
        corners = corners[split(sizes).ravel()]
    if faces.tag == "polylist":
        sizes = np.concatenate([sizes[:0], *map(indices, faces.findall("vcount"))])
    elif faces.tag != "polygons":
        sizes = np.full(len(corners) // 3, 3)
    if sizes.sum() != len(corners) or ((sizes < 0) | (sizes > len(corners))).any():
        raise flaw(faces, f"has {len(corners)} corners, which do not make up its faces")
    if not len(corners) and count(faces, "count", 0) and faces.find("ph") is None:
        raise flaw(faces, "promises faces, but lists no corners")
    if (is_face := sizes >= 3).all():
        return sizes, corners
    return sizes[is_face], corners[np.repeat(is_face, sizes)]  # the others have no area
