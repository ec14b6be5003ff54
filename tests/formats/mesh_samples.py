"""Writes small OBJ, STL, PLY and COLLADA files."""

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


def strips_ply(strip, polygons=(), binary=False):
    """The pyramid's points, with one list of triangle strips after its faces."""
    element = "element tristrips 1\nproperty list int int vertex_indices\nend_header"
    if not binary:
        text = ascii_ply(polygons=polygons).replace("end_header", element)
        return text + words([len(strip), *strip]) + "\n"
    data = binary_ply(polygons=polygons).replace(b"end_header", element.encode())
    return data + np.array([len(strip), *strip], "<i4").tobytes()


def dae_source(name, rows, axes="XYZ"):
    numbers, params = np.ravel(rows), "".join(f'<param name="{a}" type="float"/>' for a in axes)
    return f"""<source id="{name}">
<float_array id="{name}-array" count="{len(numbers)}">{words(numbers)}</float_array>
<technique_common><accessor source="#{name}-array" count="{len(rows)}" stride="{len(axes)}">
{params}</accessor></technique_common></source>"""


VERTEX_INPUT = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
PLACED = '<instance_geometry url="#pyramid"/>'


def dae_faces(tag, lists, inputs=VERTEX_INPUT, count=None):
    lists = "".join(f"<p>{words(numbers)}</p>\n" for numbers in lists)
    return f'<{tag} count="{count or lists.count("<p>")}" material="paint">{inputs}{lists}</{tag}>'


def dae(points=POINTS, polygons=POLYGONS, *, faces=None, nodes=PLACED, library="", meter=1):
    """A COLLADA file whose one geometry is a polylist, unless `faces` are given."""
    if faces is None:
        sizes = f"<vcount>{words(map(len, polygons))}</vcount>"
        corners = [index for polygon in polygons for index in polygon]
        faces = dae_faces("polylist", [corners], VERTEX_INPUT + sizes, len(polygons))
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{meter}" name="unit"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="pyramid" name="café"><mesh>
{dae_source("points", points)}
<vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
{faces}
</mesh></geometry></library_geometries>{library}
<library_visual_scenes><visual_scene id="scene"><node id="top">
{nodes}
</node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>
"""


def dae_tree(levels, branches=2, **options):
    """Each level holds the next several times, and the last holds the geometry."""
    nodes = [f'<instance_node url="#n{level}"/>' * branches for level in range(1, levels + 1)]
    library = "".join(f'<node id="n{n}">{inner}</node>' for n, inner in enumerate([*nodes, PLACED]))
    library = f"<library_nodes>{library}</library_nodes>"
    return dae(nodes='<instance_node url="#n0"/>', library=library, **options)
