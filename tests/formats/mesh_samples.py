"""Writes small OBJ, STL and PLY files."""

import struct

import numpy as np

# A pyramid of volume 4 on a square base, so that it mixes triangles with a quad.
POINTS = [(-1, 1, -1), (1, 1, -1), (1, 1, 1), (-1, 1, 1), (0, 4, 0)]
SIDES = [(1, 0, 4), (2, 1, 4), (3, 2, 4), (0, 3, 4)]
POLYGONS = [(0, 1, 2, 3), *SIDES]
TRIANGLES = [(0, 1, 2), (0, 2, 3), *SIDES]
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 72\n"


def words(numbers):
    return " ".join(map(str, numbers))


def obj(points=POINTS, polygons=POLYGONS):
    lines = ["# café", "mtllib missing.mtl", *(f"v {words(point)}" for point in points)]
    lines += [f"f {words(index + 1 for index in polygon)}" for polygon in polygons]
    return "\n".join(lines) + "\n"


def ascii_stl(points=POINTS):
    lines = ["solid café vertex normal"]
    for triangle in TRIANGLES:
        corners = (f"vertex {words(points[index])}" for index in triangle)
        lines += ["facet normal 0 0 0", "outer loop", *corners, "endloop", "endfacet"]
    return "\n".join(lines) + "\nendsolid\n"


def binary_stl(points=POINTS, triangles=TRIANGLES):
    facets = (struct.pack("<12x9f2x", *np.array(points)[list(t)].ravel()) for t in triangles)
    return struct.pack("<80sI", b"solid caf\xe9", len(triangles)) + b"".join(facets)


def ply_header(encoding, points, polygons, extras=()):
    lines = ["ply", f"format {encoding} 1.0", "comment café", f"element vertex {len(points)}"]
    lines += [f"property float {name}" for name in (*"xyz", *extras)]
    lines += [f"element face {len(polygons)}", "property list uchar int vertex_indices"]
    return "\n".join(lines) + "\nend_header\n"


def ascii_ply(points=POINTS, polygons=POLYGONS, extras=()):
    rows = [*points, *((len(polygon), *polygon) for polygon in polygons)]
    return ply_header("ascii", points, polygons, extras) + "\n".join(map(words, rows)) + "\n"


def binary_ply(points=POINTS, polygons=POLYGONS, order="<"):
    encoding = "binary_little_endian" if order == "<" else "binary_big_endian"
    rows = [struct.pack(f"{order}3f", *point) for point in points]
    rows += [struct.pack(f"{order}B{len(p)}i", len(p), *p) for p in polygons]
    return ply_header(encoding, points, polygons).encode() + b"".join(rows)
