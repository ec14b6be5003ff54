"""Reads Wavefront OBJ."""

import io
from collections.abc import Iterator

import numpy as np
from trimesh.exchange.obj import load_obj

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

Rows = list[list[float]]
Corner = tuple[int, int, int]  # position, texture coordinate and normal, from 1; 0 for none


def read(data: bytes, name: str) -> MeshGeometry:
    """All the file's faces as one geometry. A flaw is a ValueError."""
    loaded = load_obj(io.StringIO(_canonical(data, name)), skip_materials=True)
    (mesh,) = loaded["geometry"].values() if "geometry" in loaded else (loaded,)
    uvs = getattr(mesh.get("visual"), "uv", None)
    return MeshGeometry(
        mesh["vertices"],
        mesh["faces"],
        normals=mesh.get("vertex_normals"),
        uvs=None if uvs is None else np.column_stack((uvs[:, 0], 1 - uvs[:, 1])),
    )


def _canonical(data: bytes, name: str) -> str:
    """The file as one object of triangles with absolute indices.

    That is all that trimesh reads faithfully: it skips indented and broken lines, counts
    relative indices from the end of the file, and splits concave faces as if they were convex.
    """
    positions: Rows = []
    uvs: Rows = []
    normals: Rows = []
    faces = []
    left_out = False
    for line_number, words in statements(without_mark(data)):
        keyword = words[0]
        if keyword == b"v":
            positions.append(coordinates(line_number, words, 3)[:3])
        elif keyword == b"vt":
            uvs.append([*coordinates(line_number, words, 1), 0.0][:2])
        elif keyword == b"vn":
            normals.append(coordinates(line_number, words, 3)[:3])
        elif keyword == b"f":
            counts = len(positions), len(uvs), len(normals)
            faces.append((line_number, _face(line_number, words, counts)))
        elif keyword in _NOT_POLYGONS:
            left_out = True
        elif keyword not in _NOT_SHAPE:
            raise flaw(line_number, words, "is not an OBJ statement")
    if not faces:
        raise ValueError("it has no faces")
    corners = list(_triangle_corners(faces, (positions, uvs, normals)))
    if left_out:
        warn(f"{name}: its points, lines and curved surfaces are left out; only faces are read.")

    textured = any(uv for _, uv, _ in corners)
    shaded = all(normal and any(normals[normal - 1]) for _, _, normal in corners)
    uvs.append([0.0, 0.0])  # for the corners that have none
    form = ("{0}", "{0}//{2}", "{0}/{1}", "{0}/{1}/{2}")[2 * textured + shaded]
    texts = [form.format(position, uv or len(uvs), normal) for position, uv, normal in corners]
    lines = [f"v {x} {y} {z}" for x, y, z in positions]
    lines += [f"vt {u} {v}" for u, v in uvs]
    lines += [f"vn {x} {y} {z}" for x, y, z in normals]
    lines += ["f " + " ".join(texts[i : i + 3]) for i in range(0, len(texts), 3)]
    return "\n".join(lines)


def _face(line_number: int, words: list[bytes], counts: Corner) -> list[Corner]:
    """A face's corners. Negative indices count back from `counts`, what has been read so far."""
    if len(words) < 4 or len({word.count(b"/") for word in words[1:]}) > 1:
        raise flaw(line_number, words, "needs three or more corners, all written alike")
    try:
        parts = [(word + b"//").split(b"/") for word in words[1:]]
        return [
            (
                _absolute(position, counts[0]),
                _absolute(uv, counts[1]) if uv else 0,
                _absolute(normal, counts[2]) if normal else 0,
            )
            for position, uv, normal, *_ in parts
        ]
    except ValueError:
        raise flaw(line_number, words, "needs indices that count from 1 or back from -1") from None


def _absolute(text: bytes, count: int) -> int:
    index = int(text)
    if index == 0 or index < -count:
        raise ValueError(text)
    return index if index > 0 else count + 1 + index


def _triangle_corners(
    faces: list[tuple[int, list[Corner]]], tables: tuple[Rows, Rows, Rows]
) -> Iterator[Corner]:
    for line_number, face in faces:
        highest = map(max, *face)
        for keyword, index, rows in zip(("v", "vt", "vn"), highest, tables, strict=True):
            if index > len(rows):
                raise ValueError(
                    f"the face on line {line_number} uses {keyword} number {index}, "
                    f"but there are only {len(rows)}"
                )
        if len(face) == 3:
            yield from face
        else:
            for triangle in triangulate([tables[0][corner[0] - 1] for corner in face]):
                yield from (face[place] for place in triangle)
