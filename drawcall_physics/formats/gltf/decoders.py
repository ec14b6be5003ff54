"""Draco and meshopt data, which is counted against the budget before a library expands it."""

import io
from typing import Any, NamedTuple

from numpy.typing import NDArray

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.extras import library
from drawcall_physics.formats.gltf import draco_process
from drawcall_physics.formats.gltf.entries import Entry

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"

_MODES = "ATTRIBUTES", "TRIANGLES", "INDICES"
_FILTERS = "NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"
_DRACO_START = b"DRACO\2\2\1"  # version 2.2, which glTF names, and a mesh
_FACE_BYTES, _VALUE_BYTES = 200, 64  # while they are decoded; a value is one attribute of a vertex


class DracoMesh(NamedTuple):
    corners: NDArray[Any]  # (3T, 1)
    attributes: dict[int, NDArray[Any]]  # by their ids, each with a row for every vertex


def decode_meshopt(packing: Entry, data: memoryview, budget: Budget) -> memoryview:
    """The bytes of a buffer view, whose extension is `packing`."""
    count, stride = packing.integer("count", low=1), packing.integer("byteStride", low=1)
    mode, kind = packing.choice("mode", _MODES), packing.choice("filter", _FILTERS, "NONE")
    budget.spend("array rows", count, packing.place)
    budget.reserve(count * stride, packing.place)
    decode = library("meshopt", "formats", packing.place).decode_gltf_buffer
    try:
        rows = decode(bytes(data), count, stride, mode, kind)
    except (ValueError, RuntimeError) as error:
        raise packing.flaw(f"has damaged data ({error}). Export the model again") from error
    return memoryview(rows).cast("B")


def decode_draco(packing: Entry, data: memoryview, budget: Budget) -> DracoMesh:
    """A primitive, whose extension is `packing`."""
    if data[: len(_DRACO_START)] != _DRACO_START:
        raise packing.flaw("has no Draco mesh of version 2.2. Export the model again")
    try:
        vertices, faces = _counts(io.BytesIO(data[len(_DRACO_START) :]))
    except IndexError:
        raise packing.flaw("has data that is cut short. Export the model again") from None
    values = vertices * max(len(packing.child("attributes").values), 1)
    budget.spend("array rows", vertices + 3 * faces, packing.place)
    memory = _FACE_BYTES * faces + _VALUE_BYTES * values
    budget.reserve(0, packing.place, passing=memory)
    library("DracoPy", "formats", packing.place)
    try:
        triangles, attributes = draco_process.decode(bytes(data), memory)
        corners = triangles.reshape(-1, 1)
    except Exception as error:  # of its own kinds, and whatever C++ throws
        raise packing.flaw(f"has damaged data ({error}). Export the model again") from error
    attributes = {id: rows for id, rows in attributes.items() if rows is not None}
    budget.reserve(sum(rows.nbytes for rows in (corners, *attributes.values())), packing.place)
    return DracoMesh(corners, attributes)


def _counts(stream: io.BytesIO) -> tuple[int, int]:
    """The vertices and faces that a header promises. The decoder allocates for those unasked."""
    is_edgebreaker, has_metadata = stream.read(1)[0], stream.read(2)[1] >> 7
    if has_metadata:
        for _ in range(_number(stream)):
            _number(stream)  # the attribute that it is about
            _skip_metadata(stream)
        _skip_metadata(stream)
    if not is_edgebreaker:
        faces = _number(stream)
        return _number(stream), faces
    stream.read(1)
    return _number(stream), _number(stream)


def _skip_metadata(stream: io.BytesIO) -> None:
    """A table has pairs of a name and a value, and then further tables, each with a name."""
    tables = 1
    while tables:
        for _ in range(_number(stream)):
            stream.read(stream.read(1)[0])
            stream.read(_number(stream))
        if tables := tables - 1 + _number(stream):
            stream.read(stream.read(1)[0])


def _number(stream: io.BytesIO) -> int:
    """Up to five bytes of seven bits each, the lowest first."""
    value = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
