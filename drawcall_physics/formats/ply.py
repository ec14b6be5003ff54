"""Reads Stanford PLY, binary and ASCII."""

import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from trimesh.exchange.ply import load_ply

from drawcall_physics.errors import printable, warn
from drawcall_physics.formats.mesh_text import flaw, statements, without_mark
from drawcall_physics.formats.polygons import triangulate
from drawcall_physics.scene.geometry import MeshGeometry

_TYPE_NAMES = (
    "char uchar short ushort int uint float double "
    "int8 uint8 int16 uint16 int32 uint32 float32 float64"
)
_STRUCT_CODES = dict(zip(_TYPE_NAMES.split(), "bBhHiIfd" * 2, strict=True))
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Element(NamedTuple):
    name: str
    size: int
    properties: dict[str, list[str]]  # each one's type; for a list, its length's and its items'


Columns = dict[str, NDArray[Any]]


def read(data: bytes, name: str) -> MeshGeometry:
    """All the file's faces as one geometry. A flaw is a ValueError."""
    tables = _tables(without_mark(data))
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    polygons = face.get("vertex_indices", face.get("vertex_index"))
    if polygons is None:
        raise ValueError("it has no faces")
    positions = _stacked(vertex, "x y z")
    if positions is None:
        raise ValueError("it has no vertices with x, y and z")
    if tables.keys() & {"edge", "tristrips"}:
        warn(f"{name}: its edges and triangle strips are left out; only faces are read.")
    normals = _stacked(vertex, "nx ny nz")
    if normals is not None and not np.all(normals.any(axis=1)):
        normals = None  # exporters write zeros where they have none
    uvs = _stacked(vertex, "s t", "u v", "texture_u texture_v")

    corners = np.concatenate(list(polygons)) if polygons.ndim == 1 else polygons.ravel()
    if corners.dtype.kind not in "iu":
        raise ValueError("its faces must list their vertices as integers")
    if corners.size and not 0 <= corners.min() <= corners.max() < len(positions):
        raise ValueError(f"a face uses a vertex beyond the {len(positions)} that it has")
    places = _triangle_places(polygons, positions)
    indices = corners[places]
    corner_uvs = np.concatenate(list(face.get("texcoord", [[]])))
    if corner_uvs.size == 2 * corners.size:
        positions, uvs, indices = positions[corners], corner_uvs.reshape(-1, 2), places
        normals = None if normals is None else normals[corners]
    if uvs is not None:
        uvs = np.column_stack((uvs[:, 0], 1 - uvs[:, 1]))
    return MeshGeometry(positions, indices, normals=normals, uvs=uvs)


def _stacked(columns: Columns, *spellings: str) -> NDArray[Any] | None:
    for names in map(str.split, spellings):
        if columns.keys() >= set(names):
            return np.column_stack([columns[name] for name in names])
    return None


def _triangle_places(polygons: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
    """Triangles, as places in the list of all the polygons' corners."""
    if polygons.shape[1:] == (3,):
        return np.arange(polygons.size).reshape(-1, 3)
    places: list[int] = []
    start = 0
    for number, polygon in enumerate(polygons):
        if len(polygon) < 3:
            raise ValueError(f"face {number} has only {len(polygon)} corners")
        for triangle in triangulate(positions[polygon].tolist()):
            places += (start + place for place in triangle)
        start += len(polygon)
    return np.reshape(places, (-1, 3))


def _tables(data: bytes) -> dict[str, Columns]:
    """Each element's properties, with a row per record."""
    # The header's own line ending marks its end, since binary data may start with a line feed.
    header = re.match(rb"\s*ply[ \t]*(\r\n|\r|\n)(?:.*?[\r\n])\s*?end_header[ \t]*\1", data, re.S)
    if header is None:
        raise ValueError("it has no header from 'ply' to 'end_header'")
    encoding, elements = _parsed_header(header[0])
    body = data[header.end() :]
    if encoding == "ascii":
        text = _checked_text(body, elements, len(header[0].splitlines()))
    else:
        # trimesh reads binary lists only if all have one length, and text lists of any.
        with suppress(ValueError):
            return _loaded(encoding, elements, body)
        text = _as_text(body, elements, _BYTE_ORDERS[encoding])
    return _loaded("ascii", elements, text)


def _parsed_header(header: bytes) -> tuple[str, list[_Element]]:
    encoding = None
    elements: list[_Element] = []
    for line_number, words in statements(header):
        match [word.decode("latin-1") for word in words]:
            case ["ply" | "comment" | "obj_info" | "end_header", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, size] if size.isdecimal():
                elements.append(_Element(name, int(size), {}))
            case ["property", kind, name] if elements and kind in _STRUCT_CODES:
                elements[-1].properties[name] = [kind]
            case ["property", "list", length, kind, name] if elements and _are_types(length, kind):
                elements[-1].properties[name] = [length, kind]
            case _:
                raise flaw(line_number, words, "is not part of a PLY header")
    if encoding is None:
        raise ValueError("its header names no format")
    return encoding, [element for element in elements if element.size and element.properties]


def _are_types(length: str, kind: str) -> bool:
    return kind in _STRUCT_CODES and _STRUCT_CODES.get(length, "f") not in "fd"


def _record(element: _Element, take: Callable[[str], Any]) -> bytes:
    """One record as a line of text. `take` gives the next number, of the type that it is asked."""
    numbers = []
    for kind, *item in element.properties.values():
        numbers.append(first := take(_STRUCT_CODES[kind]))
        if item:
            numbers += [take(_STRUCT_CODES[item[0]]) for _ in range(first)]
    return " ".join(map(str, numbers)).encode()


def _checked_text(body: bytes, elements: list[_Element], header_lines: int) -> bytes:
    """The text records, if they are what the header says; trimesh takes whatever is there."""
    rows = list(statements(body))
    wanted = [element for element in elements for _ in range(min(element.size, len(rows) + 1))]
    if len(rows) != len(wanted):
        total = sum(element.size for element in elements)
        raise ValueError(f"its header promises {total} lines of data, but it has {len(rows)}")
    rest: list[bytes] = []

    def take(code: str) -> float:
        return float(rest.pop()) if code in "fd" else int(rest.pop())

    lines = []
    for element, (line_number, words) in zip(wanted, rows, strict=True):
        rest = words[::-1]
        with suppress(IndexError, ValueError):
            lines.append(_record(element, take))
            if not rest:
                continue
        raise flaw(header_lines + line_number, words, f"is not a {element.name} as in the header")
    return b"\n".join(lines)


def _as_text(body: bytes, elements: list[_Element], byte_order: str) -> bytes:
    stream = io.BytesIO(body)

    def take(code: str) -> Any:
        return struct.unpack(byte_order + code, stream.read(struct.calcsize(byte_order + code)))[0]

    try:
        lines = [_record(element, take) for element in elements for _ in range(element.size)]
    except struct.error:
        raise ValueError("it stops before the end of the data that its header promises") from None
    if stream.read().strip():
        raise ValueError("it has more data than its header promises")
    return b"\n".join(lines)


def _loaded(encoding: str, elements: list[_Element], body: bytes) -> dict[str, Columns]:
    # Under numbered names, trimesh hands the elements back as they are and builds no mesh.
    lines = ["ply", f"format {encoding} 1.0"]
    for number, element in enumerate(elements):
        lines.append(f"element {number} {element.size}")
        for name, kinds in element.properties.items():
            lines.append(f"property {'list ' * (len(kinds) - 1)}{' '.join(kinds)} {name}")
    header = "\n".join([*lines, "end_header", ""]).encode()
    with np.errstate(all="ignore"):  # MeshGeometry refuses what overflows
        loaded = load_ply(io.BytesIO(header + body), skip_materials=True)["metadata"]["_ply_raw"]
    tables = {}
    for number, element in enumerate(elements):
        records = loaded.get(str(number), {}).get("data")
        if records is None:
            raise ValueError(f"its {printable(element.name)} data is missing")
        tables[element.name] = {
            name: _column(records[name], element.size) for name in element.properties
        }
    return tables


def _column(values: NDArray[Any], size: int) -> NDArray[Any]:
    if values.dtype.names:  # binary lists, each led by its length
        if np.any(values["f0"] != values["f0"][0]):
            raise ValueError("its lists differ in length")
        values = values["f1"]
    return values if values.dtype == object else values.reshape(size, -1)
