"""Reads Wavefront OBJ."""

from array import array
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import warn
from drawcall_physics.formats.mesh_text import coordinates, flaw, statements, without_mark
from drawcall_physics.formats.polygons import triangulate
from drawcall_physics.scene.geometry import MeshGeometry

_NOT_SHAPE = frozenset(
    b"o g s mg mtllib usemtl maplib usemap lod bevel c_interp d_interp shadow_obj trace_obj".split()
)
_NOT_POLYGONS = frozenset(
    b"p l vp cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con "
    b"ctech stech".split()
)

_WIDTHS = {b"v": 3, b"vt": 2, b"vn": 3}

Corner = tuple[int, int, int]  # position, texture coordinate and normal, from 1; 0 for none


def read(data: bytes, name: str) -> MeshGeometry:
    """All the file's faces as one geometry. A flaw is a ValueError.

    trimesh will not do here: it skips indented and broken lines, counts relative indices from
    the end of the file, and splits concave faces as if they were convex.
    """
    model, left_out = _Model(), False
    for line_number, words in statements(without_mark(data)):
        keyword = words[0]
        if keyword == b"f":
            model.add_face(line_number, words)
        elif keyword == b"vt":
            model.tables[keyword].extend([*coordinates(line_number, words, 1), 0.0][:2])
        elif keyword in _WIDTHS:
            model.tables[keyword].extend(coordinates(line_number, words, 3)[:3])
        elif keyword in _NOT_POLYGONS:
            left_out = True
        elif keyword not in _NOT_SHAPE:
            raise flaw(line_number, words, "is not an OBJ statement")
    geometry = model.geometry()
    if left_out:
        warn(f"{name}: its points, lines and curved surfaces are left out; only faces are read.")
    return geometry


class _Model:
    """What has been read so far, in flat arrays, since files have millions of lines."""

    def __init__(self) -> None:
        # Row 0 of each table serves the corners that name none.
        self.tables = {keyword: array("d", [0] * width) for keyword, width in _WIDTHS.items()}
        self._corners = array("q")  # rows of a Corner and the line that first has it
        self._known: dict[bytes, int] = {}  # the row of each corner that is not relative
        self._faces = array("q")  # rows of `_corners`
        self._sizes = array("q")

    def add_face(self, line_number: int, words: list[bytes]) -> None:
        corners = words[1:]
        if len(corners) < 3 or len({word.count(b"/") for word in corners}) > 1:
            raise flaw(line_number, words, "needs three or more corners, all written alike")
        for word in corners:
            if (row := self._known.get(word)) is None:
                row = len(self._corners) // 4
                try:
                    self._corners.extend((*self._corner(word), line_number))
                except (ValueError, OverflowError):
                    problem = "needs indices that count from 1 or back from -1"
                    raise flaw(line_number, words, problem) from None
                if b"-" not in word:
                    self._known[word] = row
            self._faces.append(row)
        self._sizes.append(len(corners))

    def geometry(self) -> MeshGeometry:
        """One vertex for each distinct corner. Normals count only if every corner has one."""
        if not self._sizes:
            raise ValueError("it has no faces")
        rows = np.asarray(self._corners).reshape(-1, 4)
        corners, lines = rows[:, :3], rows[:, 3]
        positions, uvs, normals = tables = [
            np.asarray(self.tables[keyword]).reshape(-1, width)
            for keyword, width in _WIDTHS.items()
        ]
        for row, column in np.argwhere(corners >= [len(table) for table in tables])[:1]:
            raise ValueError(
                f"the face on line {lines[row]} uses {('v', 'vt', 'vn')[column]} number "
                f"{corners[row, column]}, but there are only {len(tables[column]) - 1}"
            )
        triangles = self._triangles(positions[corners[:, 0]])
        shaded = normals[corners[:, 2]].any(axis=1).all()
        distinct, vertex_of = np.unique(corners * (1, 1, shaded), axis=0, return_inverse=True)
        position, uv, normal = distinct.T
        return MeshGeometry(
            positions[position],
            vertex_of.ravel()[triangles],
            normals=normals[normal] if shaded else None,
            uvs=uvs[uv] * (1, -1) + (0, 1) if uv.any() else None,
        )

    def _corner(self, word: bytes) -> Corner:
        position, uv, normal, *_ = (word + b"//").split(b"/")
        return (
            self._absolute(position, b"v"),
            self._absolute(uv, b"vt") if uv else 0,
            self._absolute(normal, b"vn") if normal else 0,
        )

    def _absolute(self, text: bytes, keyword: bytes) -> int:
        """A negative index counts back from what has been read so far."""
        index = int(text)
        if index < 0:
            index += len(self.tables[keyword]) // _WIDTHS[keyword]
        if index <= 0:
            raise ValueError(text)
        return index

    def _triangles(self, places: NDArray[np.float64]) -> NDArray[np.int64]:
        """The faces as triangles, given where each corner is."""
        if max(self._sizes) == 3:
            return np.asarray(self._faces)
        points, triangles = places.tolist(), array("q")
        for end, size in zip(accumulate(self._sizes), self._sizes, strict=True):
            face = self._faces[end - size : end]
            for triangle in triangulate([points[row] for row in face]) if size > 3 else [(0, 1, 2)]:
                triangles.extend([face[place] for place in triangle])
        return np.asarray(triangles)
