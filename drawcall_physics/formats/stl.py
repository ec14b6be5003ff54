"""Reads STL, binary and ASCII."""

import io

from trimesh.exchange.stl import load_stl

from drawcall_physics.formats.mesh_text import coordinates, flaw, statements, without_mark
from drawcall_physics.scene.geometry import MeshGeometry

_HEADER_BYTES = 84
_FACET_BYTES = 50


def read(data: bytes, name: str) -> MeshGeometry:
    """All the file's facets, each with vertices of its own. A flaw is a ValueError."""
    facets = int.from_bytes(data[80:_HEADER_BYTES], "little")
    size = _HEADER_BYTES + facets * _FACET_BYTES
    # Binary files may start with "solid" too, so the size decides. Some end in a little padding.
    if size <= len(data) < size + _FACET_BYTES:
        if not facets:
            raise ValueError("it has no faces")
        canonical = bytes(80) + data[80:size]  # trimesh would try to decode the title
    elif b"\0" in (text := without_mark(data)):
        raise ValueError(f"its {facets} facets need {size} bytes, but it has {len(data)}")
    else:
        canonical = _canonical(text)
    return MeshGeometry(load_stl(io.BytesIO(canonical))["vertices"])


def _canonical(text: bytes) -> bytes:
    """The file as one nameless solid; trimesh skips unfinished ones, and misreads some names."""
    lines: list[bytes] = []
    corners = 0
    keyword = b""
    for line_number, words in statements(text):
        keyword = words[0].lower()
        if keyword == b"vertex":
            lines.append(b"vertex %r %r %r\n" % tuple(coordinates(line_number, words, 3)[:3]))
            corners += 1
        elif keyword == b"endfacet" or (keyword == b"endsolid" and corners):
            if corners != 3:
                raise flaw(line_number, words, f"ends a facet of {corners} vertices instead of 3")
            corners = 0
        elif keyword not in (b"solid", b"color", b"facet", b"outer", b"endloop", b"endsolid"):
            raise flaw(line_number, words, "is not an STL statement")
    if not lines:
        raise ValueError("it has no faces")
    if keyword != b"endsolid":
        raise ValueError("it stops before 'endsolid'")
    return b"solid\n" + b"".join(lines) + b"endsolid\n"
